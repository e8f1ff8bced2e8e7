# What is installed besides the targets, and the Debian package of it all.

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/matchwood)
set(data_folder ${CMAKE_INSTALL_DATADIR}/matchwood)

configure_package_config_file(cmake/matchwood-config.cmake.in matchwood-config.cmake
  INSTALL_DESTINATION ${config_folder} PATH_VARS data_folder NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(matchwood-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT matchwood NAMESPACE matchwood:: FILE matchwood-targets.cmake DESTINATION ${config_folder})
install(FILES
  ${PROJECT_BINARY_DIR}/matchwood-config.cmake ${PROJECT_BINARY_DIR}/matchwood-config-version.cmake
  cmake/dependencies.cmake cmake/embed.cmake cmake/web.cmake
  DESTINATION ${config_folder})

install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(load IN_LIST matchwood_built)
  install(DIRECTORY load_tests/scenarios DESTINATION ${data_folder})
endif()
if(server IN_LIST matchwood_built)
  # serve.hpp includes these two headers of internal libraries.
  install(FILES http/include/matchwood/http/web_file.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/matchwood/http)
  install(FILES service/include/matchwood/service/flag.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/matchwood/service)
  install(DIRECTORY examples/minimal examples/cards examples/outpost DESTINATION ${data_folder}/examples PATTERN build EXCLUDE)
  install(DIRECTORY deploy/monitoring DESTINATION ${data_folder})
  install(FILES deploy/systemd/matchwood@.service DESTINATION lib/systemd/system)
endif()
if(TARGET matchwood_web_client)
  add_dependencies(matchwood_installable matchwood_npm)
  install(FILES ${MATCHWOOD_WEB_CLIENT} DESTINATION ${data_folder}/web)
  install(FILES ${matchwood_single_file} ${matchwood_npm_package} DESTINATION ${data_folder})
  foreach(bundled flatbuffers uplot ws)
    install(FILES ${MATCHWOOD_NODE_MODULES}/${bundled}/LICENSE TYPE DOC RENAME copyright.${bundled})
  endforeach()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Matchwood authors")
set(CPACK_PACKAGE_DESCRIPTION "Libraries, headers and a CMake package for writing game servers and
their clients, with the tools and the example game, arena.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Whoever links the static libraries links these too.
list(JOIN matchwood_linked_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
if(matchwood_linked_packages)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", pkgconf")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), g++ (>= 4:12), make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS esbuild)
include(CPack)
