# Builds all that is installed, and no test or benchmark.
add_custom_target(matchwood_installable)

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
endif()

# matchwood_install(TARGET [HEADERS]): installs a program, or a library with its folder of headers. A library is exported
# as matchwood::<its EXPORT_NAME>. As a subproject Matchwood installs nothing.
function(matchwood_install target)
  if(NOT matchwood_IS_TOP_LEVEL)
    return()
  endif()
  add_dependencies(matchwood_installable ${target})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    install(TARGETS ${target})
  else()
    install(TARGETS ${target} EXPORT matchwood INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
  if(ARGN)
    install(DIRECTORY ${ARGN}/ TYPE INCLUDE)
  endif()
endfunction()
