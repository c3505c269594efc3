find_path(BOOST_TOKENIZER_DIR boost/tokenizer.hpp REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)

gridfill_library(gridfill_boxes
  SOURCES boxes.cc coco.cc csv.cc match.cc other_formats.cc regions.cc select.cc text.cc yolo.cc
  PUBLIC gridfill_proto absl::statusor
  PRIVATE absl::flat_hash_map absl::strings ICU::uc nlohmann_json::nlohmann_json)
target_include_directories(gridfill_boxes SYSTEM PRIVATE ${BOOST_TOKENIZER_DIR})

if(GRIDFILL_TESTS)
  # For tests/e2e/test_boxes.py, which holds this library and the Python client to the same cases.
  gridfill_program(print-boxes
    SOURCES ${PROJECT_SOURCE_DIR}/tests/support/print_boxes.cc
    PRIVATE gridfill_boxes nlohmann_json::nlohmann_json)
  set_target_properties(print-boxes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endif()
