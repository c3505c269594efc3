# Fails if a kernel in LIBRARY has a large stack frame. At such a kernel's first launch, the driver
# takes a frame for every thread that the card can hold: hundreds of MiB that no budget counts.
set(most_bytes 1024)  # what the driver sets aside at start-up
execute_process(COMMAND "${CUOBJDUMP}" --dump-resource-usage "${LIBRARY}"
  OUTPUT_VARIABLE usage COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "Function [^\n]*\n[^\n]*STACK:[0-9]+" kernels "${usage}")
foreach(kernel IN LISTS kernels)
  string(REGEX MATCH "[0-9]+$" bytes "${kernel}")
  if(bytes GREATER most_bytes)
    message(FATAL_ERROR "A stack frame is past the limit of ${most_bytes} bytes: ${kernel}")
  endif()
endforeach()
