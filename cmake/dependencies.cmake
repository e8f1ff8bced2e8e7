# Finds the libraries that the components in matchwood_wanted need. The build and the installed package both
# read this file, so that they define the same targets. It gives:
#   matchwood_missing_<component>  the Debian packages that the component lacks
#   matchwood_linked_packages      the Debian packages that the installed libraries need

# matchwood_dependency(DEBIAN_PACKAGES... FOR COMPONENTS... [BUILD_ONLY] HOW), where HOW is one of:
#   PACKAGE NAME                             that CMake package
#   PKG_CONFIG NAME MODULES...               the target PkgConfig::NAME
#   NAME NAME HEADER FILE [LIBRARY LIBRARY]  the target MatchwoodFound::NAME
# Link a BUILD_ONLY one as $<BUILD_INTERFACE:...>, since the installed package does not look for it.
function(matchwood_dependency)
  cmake_parse_arguments(PARSE_ARGV 0 arg BUILD_ONLY "PACKAGE;NAME;HEADER;LIBRARY" "FOR;PKG_CONFIG")
  list(JOIN matchwood_wanted "|" wanted)
  list(FILTER arg_FOR INCLUDE REGEX "^(${wanted})$")
  if(NOT arg_FOR OR (arg_BUILD_ONLY AND matchwood_installed))
    return()
  endif()

  set(found OFF)
  if(arg_PACKAGE)
    find_package(${arg_PACKAGE} QUIET)
    set(found ${${arg_PACKAGE}_FOUND})
  elseif(arg_PKG_CONFIG)
    list(POP_FRONT arg_PKG_CONFIG name)
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(${name} QUIET IMPORTED_TARGET ${arg_PKG_CONFIG})
      set(found ${${name}_FOUND})
    else()
      list(APPEND arg_UNPARSED_ARGUMENTS pkgconf)
    endif()
  else()
    string(TOUPPER MATCHWOOD_${arg_NAME} prefix)
    find_path(${prefix}_INCLUDE_DIR ${arg_HEADER})
    if(arg_LIBRARY)
      find_library(${prefix}_LIBRARY ${arg_LIBRARY})
    endif()
    if(${prefix}_INCLUDE_DIR AND (${prefix}_LIBRARY OR NOT arg_LIBRARY))
      set(found ON)
    endif()
    if(found AND NOT TARGET MatchwoodFound::${arg_NAME})
      add_library(MatchwoodFound::${arg_NAME} INTERFACE IMPORTED)
      target_include_directories(MatchwoodFound::${arg_NAME} INTERFACE ${${prefix}_INCLUDE_DIR})
      target_link_libraries(MatchwoodFound::${arg_NAME} INTERFACE ${${prefix}_LIBRARY})
    endif()
  endif()

  if(NOT found)
    foreach(component IN LISTS arg_FOR)
      list(APPEND matchwood_missing_${component} ${arg_UNPARSED_ARGUMENTS})
      list(REMOVE_DUPLICATES matchwood_missing_${component})
      set(matchwood_missing_${component} ${matchwood_missing_${component}} PARENT_SCOPE)
    endforeach()
  endif()
  if(NOT arg_BUILD_ONLY)
    set(matchwood_linked_packages ${matchwood_linked_packages} ${arg_UNPARSED_ARGUMENTS} PARENT_SCOPE)
  endif()
endfunction()

# Makes linking matchwood::COMPONENT an error that names the packages it lacks. Not linking it is fine.
function(matchwood_refuse component)
  if(NOT TARGET matchwood::${component})
    add_library(matchwood::${component} INTERFACE IMPORTED GLOBAL)
  endif()
  list(JOIN matchwood_missing_${component} " " packages)
  set_target_properties(matchwood::${component} PROPERTIES INTERFACE_LINK_LIBRARIES "NotInstalled::${packages}")
endfunction()

foreach(matchwood_component IN LISTS matchwood_wanted)
  set(matchwood_missing_${matchwood_component} "")
endforeach()
set(matchwood_linked_packages "")
set(matchwood_networked client load server testing)

find_package(Threads REQUIRED)
matchwood_dependency(libflatbuffers-dev flatbuffers-compiler FOR ${matchwood_networked} BUILD_ONLY PACKAGE FlatBuffers)
matchwood_dependency(nlohmann-json3-dev FOR ${matchwood_networked} BUILD_ONLY PACKAGE nlohmann_json)
matchwood_dependency(libasio-dev FOR ${matchwood_networked} BUILD_ONLY NAME asio HEADER asio.hpp)
matchwood_dependency(libsodium-dev FOR ${matchwood_networked} PKG_CONFIG sodium libsodium)
# Debian ships wslay with no pkg-config file, and a CMake config that does not load.
matchwood_dependency(libwslay-dev FOR ${matchwood_networked} NAME wslay HEADER wslay/wslay.h LIBRARY wslay)
matchwood_dependency(libcurl4-openssl-dev FOR ${matchwood_networked} PACKAGE CURL)
matchwood_dependency(libspdlog-dev FOR server testing PACKAGE spdlog)
matchwood_dependency(libmicrohttpd-dev libgnutls28-dev FOR server testing PKG_CONFIG microhttpd libmicrohttpd gnutls)
matchwood_dependency(prometheus-cpp-dev FOR server testing PACKAGE prometheus-cpp)
matchwood_dependency(libcli11-dev FOR load server testing BUILD_ONLY PACKAGE CLI11)
matchwood_dependency(libtomlplusplus-dev FOR load server testing PACKAGE tomlplusplus)
matchwood_dependency(libfmt-dev FOR load server testing PACKAGE fmt)
