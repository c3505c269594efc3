gridfill_library(gridfill_base
  SOURCES allocator.cc arena.cc bytes.cc child.cc machine.cc
  PUBLIC
    absl::cord absl::status absl::statusor absl::strings absl::str_format
    absl::synchronization absl::time)
