# What `cmake --install` and CPack ship, as two components: "programs" and "client".

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)  # or each library with "//" in its path brings a warning
endif()

if(GRIDFILL_PROGRAMS)
  # The programs bring every library that they load, but for the system's, in a private folder.
  set(private_libraries ${CMAKE_INSTALL_LIBDIR}/gridfill)
  file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/gridfill)
  foreach(program gridfill gridfill-server gridfill-sweep)
    install(TARGETS ${program} RUNTIME_DEPENDENCY_SET loaded COMPONENT programs)
    # INSTALL_RPATH would leave in the path that conda's compilers add. So the link makes room for
    # ours, and the install makes it the only one.
    target_link_options(${program} PRIVATE "LINKER:--disable-new-dtags,-rpath,$ORIGIN/${from_programs}")
    install(CODE "
      cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}/${program}\" OUTPUT_VARIABLE file)
      file(RPATH_SET FILE \"\$ENV{DESTDIR}\${file}\" NEW_RPATH \"$ORIGIN/${from_programs}\")"
      COMPONENT programs)
  endforeach()
  install(RUNTIME_DEPENDENCY_SET loaded
    DESTINATION ${private_libraries} COMPONENT programs
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|cuda|dl|m|mvec|pthread|resolv|rt|util)\\.so"
    POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
  # Code that is linked statically, or is all headers, leaves no library to be found by.
  set(compiled_in cli11,cuda-cudart-static,indicators,libboost-headers,nlohmann_json)
  get_filename_component(environment "${LCMS2_LIBRARY}/../.." ABSOLUTE)
  install(CODE "
    set(prefix \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${CMAKE_COMMAND}\"
      \"-DENVIRONMENT=${environment}\" -DCOMPILED_IN=${compiled_in}
      \"-DLIBRARIES=\${prefix}/${private_libraries}\"
      \"-DOUTPUT=\${prefix}/${CMAKE_INSTALL_DOCDIR}/THIRD_PARTY_NOTICES\"
      -P \"${CMAKE_CURRENT_LIST_DIR}/Notices.cmake\")"
    COMPONENT programs)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridfill)
set(generated ${PROJECT_BINARY_DIR}/proto/gridfill/v1/gridfill)
set_target_properties(gridfill_client PROPERTIES EXPORT_NAME client)
set_target_properties(gridfill_proto PROPERTIES EXPORT_NAME proto)
install(TARGETS gridfill_client gridfill_proto EXPORT gridfill-targets
  ARCHIVE COMPONENT client
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY client/include/ TYPE INCLUDE COMPONENT client)
install(FILES ${generated}.pb.h ${generated}.grpc.pb.h proto/gridfill/v1/gridfill.proto
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridfill/v1 COMPONENT client)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT client)
install(EXPORT gridfill-targets NAMESPACE gridfill:: DESTINATION ${package_folder} COMPONENT client)
configure_package_config_file(cmake/gridfill-config.cmake.in gridfill-config.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(gridfill-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/gridfill-config.cmake ${PROJECT_BINARY_DIR}/gridfill-config-version.cmake
  DESTINATION ${package_folder} COMPONENT client)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CHECKSUM SHA256)
  set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
  include(CPack)
endif()
