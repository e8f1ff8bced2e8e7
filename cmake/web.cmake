# Web pages that are compiled into a program, so that it needs neither files nor Node to serve them.

set(esbuild ${PROJECT_SOURCE_DIR}/node_modules/.bin/esbuild)
if(NOT EXISTS ${esbuild})
  set(esbuild "")
endif()
set(MATCHWOOD_ESBUILD ${esbuild})

# matchwood_embed(TARGET NAME FILES...): lets TARGET include "NAME.hpp", whose NAME() gives the files as a span
# of matchwood::WebFile. Each is served under its file name.
function(matchwood_embed target name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  file(CONFIGURE OUTPUT ${folder}/${name}.hpp CONTENT [[
#pragma once
#include <matchwood/server/web_file.hpp>
std::span<const matchwood::WebFile> @name@();
]] @ONLY)
  add_custom_command(OUTPUT ${folder}/${name}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DFILES=${ARGN}" -DOUTPUT=${folder}/${name}.cpp -P ${script}
    DEPENDS ${ARGN} ${script} VERBATIM)
  set_source_files_properties(${folder}/${name}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_custom_target(${name}_source DEPENDS ${folder}/${name}.cpp)
  add_dependencies(${target} ${name}_source)
  if(TARGET matchwood_generated)
    add_dependencies(matchwood_generated ${name}_source)
  endif()
  target_sources(${target} PRIVATE ${folder}/${name}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

# matchwood_web_page(TARGET NAME FOLDER): embeds FOLDER/index.html, with main.js and style.css bundled from
# FOLDER/main.ts and FOLDER/style.css. Without the npm packages, NAME() is empty.
function(matchwood_web_page target name folder)
  if(NOT MATCHWOOD_ESBUILD)
    message(STATUS "${name} is left out: run npm ci and configure again to build it")
    matchwood_embed(${target} ${name})
    return()
  endif()
  cmake_path(ABSOLUTE_PATH folder)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/* ${PROJECT_SOURCE_DIR}/client/ts/src/*)
  add_custom_command(OUTPUT ${out}/main.js ${out}/style.css
    COMMAND ${MATCHWOOD_ESBUILD} ${folder}/main.ts ${folder}/style.css --outdir=${out}
      --bundle --minify --format=esm --target=es2022 --log-level=warning
    DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/package-lock.json VERBATIM)
  matchwood_embed(${target} ${name} ${folder}/index.html ${out}/main.js ${out}/style.css)
endfunction()
