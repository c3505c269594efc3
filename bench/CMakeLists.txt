find_package(CLI11 CONFIG REQUIRED)

gridfill_library(gridfill_chart SOURCES chart.cc PUBLIC absl::str_format absl::strings)
gridfill_library(gridfill_timing SOURCES gpu_timing.cc results.cc PUBLIC gridfill_cuda_trials)
add_subdirectory(sweep)

# The peers' libraries are large, and only gridfill-bench needs them.
find_path(PEERS_INCLUDE_DIR nppi_filtering_functions.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUBLAS_LIBRARY cublas HINTS ${CUDAToolkit_LIBRARY_DIR})
find_library(NPP_FILTER_LIBRARY nppif HINTS ${CUDAToolkit_LIBRARY_DIR})
find_library(NVJPEG_LIBRARY nvjpeg HINTS ${CUDAToolkit_LIBRARY_DIR})
file(GLOB VIPS_LIBRARY ${PEERS_INCLUDE_DIR}/../../../lib/python3.12/site-packages/pyvips_binary.libs/libvips*)
if(VIPS_LIBRARY AND PEERS_INCLUDE_DIR AND CUBLAS_LIBRARY AND NPP_FILTER_LIBRARY AND NVJPEG_LIBRARY)
  gridfill_program(gridfill-bench
    SOURCES
      blur_calls.cc child_server.cc cliffs.cc curves.cc echo_server.cc everyday_jobs.cc jpeg_rows.cc load.cc
      main.cc matmul_rows.cc nvjpeg_handles.cc nvjpeg_peer.cc opencv_peer.cc photo.cc service_rows.cc
      sizes.cc step_rows.cc upload_calls.cc upload_jobs.cc vips_peer.cc work.cc wrk.cc
    PRIVATE
      gridfill_allocator gridfill_chart gridfill_client gridfill_timing opencv_imgproc opencv_imgcodecs
      CLI11::CLI11 absl::check absl::log_initialize
      ${CUBLAS_LIBRARY} ${NPP_FILTER_LIBRARY} ${NVJPEG_LIBRARY}
      stdc++  # before libvips, whose wheel exports its own copy
      ${VIPS_LIBRARY})
  target_include_directories(gridfill-bench SYSTEM PRIVATE ${PEERS_INCLUDE_DIR})
else()
  message(STATUS "cuBLAS, NPP, nvJPEG or libvips not found: gridfill-bench is left out")
endif()
