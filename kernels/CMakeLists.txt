# Arithmetic alone, for code that has no use for CUDA.
gridfill_library(gridfill_grid SOURCES grid/layout.cc grid/occupancy.cc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc *.cu)
list(FILTER sources EXCLUDE REGEX "^(grid|lab)/")
gridfill_library(gridfill_kernels SOURCES ${sources} PUBLIC gridfill_grid PRIVATE CUDA::cudart_static)
find_program(CUOBJDUMP cuobjdump HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
add_custom_command(TARGET gridfill_kernels POST_BUILD
  COMMAND ${CMAKE_COMMAND} -DCUOBJDUMP=${CUOBJDUMP} -DLIBRARY=$<TARGET_FILE:gridfill_kernels>
    -P ${PROJECT_SOURCE_DIR}/cmake/CheckStackFrames.cmake)
# A fused multiply-add would round a weight differently from Pillow.
set_source_files_properties(resize/weights.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
gridfill_library(gridfill_lab_kernels SOURCES lab/lab.cu PRIVATE CUDA::cudart_static)

# These include none of Abseil.
set_target_properties(gridfill_grid gridfill_kernels gridfill_lab_kernels
  PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
