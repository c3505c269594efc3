foreach(folder app backend base batching codec formats graph ops pipeline plan rpc telemetry tuning)
  add_subdirectory(${folder})
endforeach()

gridfill_program(gridfill-server
  SOURCES main.cc
  PRIVATE gridfill_app gridfill_cpu gridfill_cuda_trials gridfill_allocator absl::log)

# Under these checks GCC cannot compare function pointers at compile time, which Abseil's hash
# tables do for keys that are pointers.
if(GRIDFILL_SANITIZE MATCHES undefined)
  foreach(target gridfill_cuda gridfill_cuda_trials gridfill_gpu_codecs gridfill_graph gridfill_ops
      gridfill_pipeline gridfill_plan gridfill_rpc)
    target_compile_options(${target} PRIVATE
      -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  endforeach()
endif()
