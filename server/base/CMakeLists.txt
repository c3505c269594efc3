gridfill_library(gridfill_base
  SOURCES bytes.cc
  PUBLIC absl::cord absl::status absl::statusor absl::strings absl::str_format absl::time)
