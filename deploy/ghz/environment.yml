# Go, to build ghz, and what loadtest.py imports. ./dev loadtest installs them into .env/loadtest.
name: gridfill-loadtest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - go-nocgo>=1.25
  - python=3.12
  - grpcio
  - protobuf
  - numpy
  - pillow
