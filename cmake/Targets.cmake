# Compiler settings, and the functions that declare every target with them.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  # Depend mode spares a second run of the preprocessor. Without the sloppiness, ccache keeps nothing
  # that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

if(GRIDFILL_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -DNDEBUG")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${GRIDFILL_SANITIZE};-fno-sanitize-recover=all>")
  # A precompiled header must come first, so the targets that use it get this file from there.
  set(unshared $<STREQUAL:$<TARGET_PROPERTY:PRECOMPILE_HEADERS_REUSE_FROM>,>)
  add_compile_options(
    $<$<AND:$<COMPILE_LANGUAGE:CXX>,${unshared}>:-include${CMAKE_CURRENT_LIST_DIR}/prebuilt_abseil.h>)
  # With these checks, g++ cannot compile Abseil's hash tables for integer keys. Reading through a
  # null pointer still faults.
  add_compile_options(
    $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute>)
  add_link_options(-fsanitize=${GRIDFILL_SANITIZE})
endif()

function(gridfill_configure target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;--expt-relaxed-constexpr;-lineinfo>")
  if(TARGET gridfill_common_headers)
    target_precompile_headers(${target} REUSE_FROM gridfill_common_headers)
    target_compile_definitions(${target} PRIVATE
      $<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_COMPILE_DEFINITIONS>)
  endif()
  # A project that includes this one brings its own compiler, whose new warnings must not stop it.
  if(PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Werror>)
  endif()
endfunction()

# Only for the project's own build: a target can share these only if its flags are the same.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fpch-preprocess>)  # for ccache
  file(CONFIGURE OUTPUT common_headers.cc CONTENT "")
  add_library(gridfill_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cc)
  target_precompile_headers(gridfill_common_headers PRIVATE cmake/common_headers.h)
  target_link_libraries(gridfill_common_headers PRIVATE absl::cord protobuf::libprotobuf)
endif()

# gridfill_library(NAME SOURCES file... [PUBLIC library...] [PRIVATE library...])
function(gridfill_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  gridfill_configure(${name})
endfunction()

# gridfill_program(NAME SOURCES file... PRIVATE library...)
function(gridfill_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PRIVATE" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_PRIVATE})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  gridfill_configure(${name})
endfunction()

# gridfill_test(NAME SOURCES file... PRIVATE library...)
function(gridfill_test name)
  gridfill_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# tcmalloc keeps the large buffers of requests and replies, where glibc maps them anew each time.
add_library(gridfill_allocator INTERFACE)
find_library(TCMALLOC_LIBRARY tcmalloc_minimal)
if(TCMALLOC_LIBRARY AND NOT GRIDFILL_SANITIZE)
  target_link_libraries(gridfill_allocator INTERFACE ${TCMALLOC_LIBRARY})
endif()
