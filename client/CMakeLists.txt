gridfill_library(gridfill_client
  SOURCES client.cc
  PUBLIC gridfill_proto absl::any_invocable absl::statusor absl::time
  PRIVATE absl::random_random absl::str_format)
target_include_directories(gridfill_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(gridfill_client PUBLIC cxx_std_17)
add_library(gridfill::client ALIAS gridfill_client)

if(GRIDFILL_PROGRAMS)
  add_subdirectory(cli)
endif()
