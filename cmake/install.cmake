# Builds all that is installed, and no test or benchmark.
add_custom_target(matchwood_installable)

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
endif()

# matchwood_install(TARGET): installs a program, or a library with this folder's include/. A library is exported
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
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()
