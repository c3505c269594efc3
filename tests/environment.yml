# Linters, and the clients and oracles of the end-to-end tests. ./dev installs them into .env/tools.
name: gridfill-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22  # for the headers that clang-tidy needs
  - clang-format=22
  - clang-tools=22
  - buf
  - shellcheck
  - ruff=0.16
  - mypy
  - types-protobuf
  - biome
  - typescript
  - nodejs
  - actionlint
  - selenium
  - opentelemetry-proto
  - grpcurl
  - curl
  - python=3.12
  - pytest
  - pytest-timeout
  - grpcio
  - protobuf
  - cryptography
  - numpy
  - pillow
  - py-opencv=4.13=headless*
