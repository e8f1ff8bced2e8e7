# Web pages that are compiled into a program, so that it needs neither files nor Node to serve them.

# matchwood_embed(TARGET NAME PATHS...): lets TARGET include "NAME.hpp", whose NAME() gives a span of
# matchwood::WebFile. A file is served under its name, and a folder's files under their paths in it, except for
# hidden files and links.
function(matchwood_embed target name)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "matchwood_embed: '${name}' must be a name for a C++ function, such as myWeb")
  endif()
  set(files "")
  set(served "")
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path)
    if(IS_DIRECTORY ${path})
      file(GLOB_RECURSE inside RELATIVE ${path} CONFIGURE_DEPENDS ${path}/*)
      list(FILTER inside EXCLUDE REGEX "(^|/)\\.")
      foreach(file IN LISTS inside)
        if(NOT IS_SYMLINK ${path}/${file})
          list(APPEND files ${path}/${file})
          list(APPEND served ${file})
        endif()
      endforeach()
    else()
      cmake_path(GET path FILENAME file)
      list(APPEND files ${path})
      list(APPEND served ${file})
    endif()
  endforeach()
  set(seen "")
  foreach(file IN LISTS served)
    if(file IN_LIST seen)
      message(FATAL_ERROR "matchwood_embed: two files of ${name} would be served as /${file}")
    endif()
    list(APPEND seen ${file})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  file(CONFIGURE OUTPUT ${folder}/${name}.hpp CONTENT [[
#pragma once
#include <matchwood/http/web_file.hpp>
std::span<const matchwood::WebFile> @name@();
]] @ONLY)
  # A file, because a long list would not fit on a command line.
  file(CONFIGURE OUTPUT ${folder}/${name}.cmake CONTENT [[
set(NAME @name@)
set(FILES [==[@files@]==])
set(SERVED [==[@served@]==])
include([==[@script@]==])
]] @ONLY)
  add_custom_command(OUTPUT ${folder}/${name}.cpp
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${folder}/${name}.cpp -P ${folder}/${name}.cmake
    DEPENDS ${files} ${script} ${folder}/${name}.cmake VERBATIM)
  set_source_files_properties(${folder}/${name}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_custom_target(${target}_${name} DEPENDS ${folder}/${name}.cpp)
  add_dependencies(${target} ${target}_${name})
  if(TARGET matchwood_web_client)
    add_dependencies(${target}_${name} matchwood_web_client)
  endif()
  if(TARGET matchwood_generated)
    add_dependencies(matchwood_generated ${target}_${name})
  endif()
  target_sources(${target} PRIVATE ${folder}/${name}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

# matchwood_web_page(TARGET NAME FOLDER [PATHS...]): embeds FOLDER/index.html and PATHS, with main.js bundled from
# FOLDER/main.ts, and style.css from FOLDER/style.css if there is one. Scripts can import "@matchwood/client".
function(matchwood_web_page target name folder)
  if(TARGET matchwood_web_client)
    set(esbuild ${CMAKE_COMMAND} -E env NODE_PATH=${MATCHWOOD_NODE_MODULES} ${MATCHWOOD_NODE_MODULES}/.bin/esbuild)
  elseif(EXISTS "${MATCHWOOD_WEB_CLIENT}")
    find_program(MATCHWOOD_ESBUILD esbuild HINTS ${PROJECT_SOURCE_DIR}/node_modules/.bin)
    if(NOT MATCHWOOD_ESBUILD)
      message(FATAL_ERROR "matchwood_web_page needs esbuild, from Debian (apt install esbuild) or npm")
    endif()
    set(esbuild ${MATCHWOOD_ESBUILD})
  else()
    message(WARNING "The page ${name} is left out, since Matchwood is built without npm")
    matchwood_embed(${target} ${name})
    return()
  endif()

  cmake_path(ABSOLUTE_PATH folder)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*)
  set(entries ${folder}/main.ts)
  set(bundles ${out}/main.js)
  if(EXISTS ${folder}/style.css)
    list(APPEND entries ${folder}/style.css)
    list(APPEND bundles ${out}/style.css)
  endif()
  add_custom_command(OUTPUT ${bundles}
    COMMAND ${esbuild} ${entries} --outdir=${out} --alias:@matchwood/client=${MATCHWOOD_WEB_CLIENT}
      --bundle --minify --format=esm --target=es2022 --log-level=warning
    DEPENDS ${sources} ${MATCHWOOD_WEB_CLIENT} VERBATIM)
  matchwood_embed(${target} ${name} ${folder}/index.html ${bundles} ${ARGN})
endfunction()
