# Writes page_files.cc, which holds the page's files, so that the program needs none beside it.
set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.jpg "image/jpeg")

file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(entries "")
foreach(path IN LISTS page_files)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path EXTENSION extension)
  string(REPLACE index.html "" name ${name})
  file(SIZE ${path} size_bytes)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "{\"/${name}\", \"${type${extension}}\", {\"${bytes}\", ${size_bytes}}},\n")
endforeach()
file(CONFIGURE OUTPUT page_files.cc @ONLY CONTENT [[
#include "client/cli/gateway/page.h"
std::span<const gridfill::PageFile> gridfill::PageFiles() {
  static constexpr PageFile kFiles[] = {@entries@};
  return kFiles;
}
]])
