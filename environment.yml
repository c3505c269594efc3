# The compilers and libraries that build gridfill. ./dev installs them into .env/build.
name: gridfill
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-nvtx-dev
  - gxx=14
  - binutils
  - cmake
  - ninja
  - ccache
  - libgrpc=1.80
  - libprotobuf=6.33
  - libabseil
  - libopencv=4.13=headless*
  - libjpeg-turbo=3
  - libpng
  - libwebp-base
  - libtiff
  - libavif
  - giflib
  - libheif=1.19.7=lgpl*  # later builds need x265, which is GPL
  - lcms2
  - libexif
  - pugixml
  - zlib
  - libdeflate
  - cli11
  - icu
  - libboost-headers
  - indicators
  - nlohmann_json
  - prometheus-cpp
  - gperftools
  - gtest
