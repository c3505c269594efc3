find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(codec)

gridfill_test(gpu_test
  SOURCES gpu/backend_test.cc gpu/blur_kernels_test.cc gpu/matmul_kernels_test.cc
  PRIVATE gridfill_cuda gridfill_cpu opencv_imgproc)

# For the end-to-end tests: a server that fails on demand.
gridfill_program(faulty-server
  SOURCES support/faulty_server.cc
  PRIVATE gridfill_app gridfill_cpu gridfill_cuda absl::log)
set_target_properties(faulty-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
