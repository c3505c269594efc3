find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(codec)

gridfill_library(gridfill_test_chains SOURCES support/chains.cc PUBLIC gridfill_cpu PRIVATE absl::check)

gridfill_test(unit_test
  SOURCES
    unit/arena_test.cc unit/batch_test.cc unit/blur_arithmetic_test.cc unit/findings_test.cc
    unit/geometry_test.cc unit/grid_test.cc unit/limits_test.cc unit/occupancy_test.cc
    unit/older_cards_test.cc unit/plan_test.cc unit/tuner_test.cc unit/window_test.cc
  PRIVATE
    gridfill_cuda gridfill_findings gridfill_pipeline gridfill_test_chains CUDA::toolkit opencv_imgproc
    opencv_imgcodecs)

# Free of gRPC and CUDA, so that it can run under TSan.
gridfill_test(batching_test
  SOURCES unit/batching_test.cc unit/budget_test.cc unit/read_watch_test.cc
  PRIVATE gridfill_batching)
if(GRIDFILL_SANITIZE STREQUAL thread)
  target_sources(batching_test PRIVATE support/tsan_mutex.cc)
endif()

gridfill_test(gpu_test
  SOURCES gpu/backend_test.cc gpu/blur_kernels_test.cc gpu/jpeg_test.cc
    gpu/matmul_kernels_test.cc gpu/occupancy_test.cc gpu/png_test.cc gpu/srgb_test.cc gpu/steps_test.cc gpu/web_encoders_test.cc
  PRIVATE gridfill_codec_samples gridfill_cuda_trials gridfill_png_model gridfill_random_pngs gridfill_test_chains
    opencv_imgcodecs opencv_imgproc)

# For the end-to-end tests: a server that fails on demand.
gridfill_program(faulty-server
  SOURCES support/faulty_server.cc
  PRIVATE gridfill_app gridfill_cpu gridfill_cuda_trials absl::log)
set_target_properties(faulty-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# Building it is the test.
gridfill_program(released-client SOURCES release/client_interface.cc PRIVATE gridfill_client)
set_target_properties(released-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
