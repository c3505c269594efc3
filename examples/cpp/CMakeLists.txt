cmake_minimum_required(VERSION 3.28)
project(blur LANGUAGES CXX)

set(GRIDFILL_GIT_URL "" CACHE STRING "Build the client from this repository, not from a package")
if(GRIDFILL_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(gridfill GIT_REPOSITORY ${GRIDFILL_GIT_URL} GIT_TAG HEAD EXCLUDE_FROM_ALL)
  FetchContent_MakeAvailable(gridfill)
else()
  find_package(gridfill 0.1 REQUIRED)
endif()

add_executable(blur blur.cc)
target_link_libraries(blur PRIVATE gridfill::client)
