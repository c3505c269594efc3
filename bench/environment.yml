# The peers that only gridfill-bench links. ./dev bench installs them into .env/peers.
name: gridfill-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=12.9
  - libcublas-dev
  - libnpp-dev
  - libnvjpeg-dev
  - wrk
  # conda-forge's libvips brings over a hundred libraries, while this wheel holds all that it needs.
  - python=3.12
  - pip
  - pip:
      - pyvips-binary==8.18.*
