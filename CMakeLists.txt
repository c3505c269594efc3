cmake_minimum_required(VERSION 3.28)

set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPU architectures to build kernels for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(gridfill VERSION 0.1.0 LANGUAGES C CXX CUDA)

option(GRIDFILL_TESTS "Build the tests" ON)
set(GRIDFILL_SANITIZE "" CACHE STRING "Value of -fsanitize= for host code")

include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(CUDAToolkit 13.0 REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC REQUIRED)
find_package(OpenCV 4.13 REQUIRED COMPONENTS core imgproc imgcodecs)

add_subdirectory(server)
if(GRIDFILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
