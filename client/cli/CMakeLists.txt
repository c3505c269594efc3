find_package(CLI11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(CURL REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

gridfill_library(gridfill_npy SOURCES npy.cc PUBLIC absl::statusor absl::strings)
# Turns words such as "resize 200x200,cover" into a request. It needs no command line.
gridfill_library(gridfill_words
  SOURCES words/chain.cc words/values.cc
  PUBLIC gridfill_proto absl::statusor absl::strings)

add_subdirectory(boxes)

file(GLOB_RECURSE gateway_sources CONFIGURE_DEPENDS gateway/*.cc)
include(gateway/EmbedPage.cmake)

gridfill_program(gridfill
  SOURCES blur_command.cc connection_checks.cc escape.cc files.cc info_commands.cc
    inspect_command.cc interrupt.cc json.cc main.cc matmul_command.cc occupancy_command.cc
    process_command.cc report.cc word_help.cc
    arguments/blur.cc arguments/chain.cc arguments/files.cc arguments/inspect.cc arguments/matmul.cc
    arguments/process.cc arguments/redact.cc
    ${gateway_sources} page_files.cc
    redact/command.cc redact/job.cc redact/outlines.cc redact/page.cc redact/review.cc
    run/clashes.cc run/file_job.cc run/file_list.cc run/file_lock.cc run/image_formats.cc
    run/journal.cc run/results.cc run/run.cc run/run_report.cc
  PRIVATE gridfill_boxes gridfill_client gridfill_grid gridfill_npy gridfill_words CLI11::CLI11
    indicators::indicators nlohmann_json::nlohmann_json absl::absl_check absl::cleanup
    absl::log_globals absl::log_initialize absl::random_random absl::str_format
    absl::synchronization CURL::libcurl OpenSSL::Crypto prometheus-cpp::core gridfill_allocator)
target_include_directories(gridfill SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_compile_definitions(gridfill PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
