version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: [module=blur, Mgridfill/v1/gridfill.proto=blur/gridfillv1]
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: [module=blur, Mgridfill/v1/gridfill.proto=blur/gridfillv1]
