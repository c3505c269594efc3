# The peers that only gridfill-bench links. ./dev bench installs them into .env/peers.
name: gridfill-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - libcublas-dev
  - libnpp-dev
  - libnvjpeg-dev
