# Writes the licences of the third-party code that the programs bring, from conda's record of each
# package, and fails if any of it is under the GPL. The install runs it as a script, with:
#   ENVIRONMENT  the conda environment that the programs were built in
#   LIBRARIES    the folder of bundled libraries
#   COMPILED_IN  the packages whose code is inside the programs themselves, with commas between
#   OUTPUT       the file to write
cmake_minimum_required(VERSION 3.28)

file(GLOB bundled RELATIVE "${LIBRARIES}" "${LIBRARIES}/*")
string(REPLACE "," ";" compiled_in "${COMPILED_IN}")
set(unclaimed ${bundled} ${compiled_in})
set(notices "gridfill's programs come with the packages below, each under its own licence.
conda-forge built them. Its recipes, at https://github.com/conda-forge, name their sources.\n")

file(GLOB records "${ENVIRONMENT}/conda-meta/*.json")
foreach(path IN LISTS records)
  file(READ "${path}" record)
  cmake_path(GET path FILENAME name)
  string(REGEX REPLACE "-[^-]+-[^-]+$" "" name "${name}")
  set(claimed)
  if(name IN_LIST compiled_in)
    set(claimed ${name})
  endif()
  foreach(library IN LISTS bundled)
    string(FIND "${record}" "\"lib/${library}\"" at)
    if(at GREATER -1)
      list(APPEND claimed ${library})
    endif()
  endforeach()
  if(NOT claimed)
    continue()
  endif()
  list(REMOVE_ITEM unclaimed ${claimed})

  foreach(field version license extracted_package_dir)
    string(JSON ${field} GET "${record}" ${field})
  endforeach()
  string(REGEX REPLACE "GPL-[^ ]+ WITH GCC-exception" "" without_runtime "${license}")
  if(without_runtime MATCHES "(^|[^L])GPL")
    message(FATAL_ERROR "${name} is under ${license}, so it cannot be shipped: ${claimed}")
  endif()

  file(GLOB_RECURSE texts
    "${extracted_package_dir}/info/licenses/*" "${extracted_package_dir}/share/licenses/*")
  if(NOT texts AND NOT license STREQUAL without_runtime)
    # GCC's runtime packages share one text.
    file(GLOB_RECURSE texts "${ENVIRONMENT}/share/licenses/gcc-libs/*")
  endif()
  if(NOT texts)
    message(FATAL_ERROR "${name} has no licence text in ${extracted_package_dir}")
  endif()
  string(APPEND notices "\n\n======== ${name} ${version} (${license}) ========\n")
  foreach(text_path IN LISTS texts)
    file(READ "${text_path}" text)
    string(APPEND notices "\n${text}")
  endforeach()
endforeach()

if(unclaimed)
  message(FATAL_ERROR "No package in ${ENVIRONMENT} gives a licence for: ${unclaimed}")
endif()
file(WRITE "${OUTPUT}" "${notices}")
