foreach(folder app backend base batching codec pipeline rpc telemetry tuning)
  add_subdirectory(${folder})
endforeach()

gridfill_program(gridfill-server
  SOURCES main.cc
  PRIVATE gridfill_app gridfill_cpu gridfill_cuda gridfill_allocator absl::log)
