find_package(CLI11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

gridfill_library(gridfill_npy SOURCES npy.cc PUBLIC absl::statusor absl::strings)

gridfill_program(gridfill
  SOURCES blur_command.cc blur_files.cc connection_checks.cc escape.cc files.cc main.cc
    matmul_command.cc occupancy_command.cc report.cc request_options.cc
  PRIVATE gridfill_client gridfill_grid gridfill_npy CLI11::CLI11 indicators::indicators
    absl::log_globals absl::log_initialize absl::str_format OpenSSL::Crypto)
target_compile_definitions(gridfill PRIVATE GRIDFILL_VERSION="${PROJECT_VERSION}")
