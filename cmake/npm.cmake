# The npm packages that web pages are bundled with, and the TypeScript client as one file. After `npm ci` they are
# in the source tree. Otherwise the build installs the few that it needs, as locked, into the build folder.

set(modules ${PROJECT_SOURCE_DIR}/node_modules)
if(NOT EXISTS ${modules}/.bin/esbuild)
  find_program(MATCHWOOD_NPM npm DOC "Installs what the dashboard is bundled with; OFF leaves the dashboard out")
  if(NOT MATCHWOOD_NPM)
    unset(MATCHWOOD_WEB_CLIENT CACHE)
    return()
  endif()
  set(folder ${PROJECT_BINARY_DIR}/npm)
  set(modules ${folder}/node_modules)
  foreach(file package.json package-lock.json client/ts/package.json)
    configure_file(${file} ${folder}/${file} COPYONLY)
  endforeach()
  add_custom_command(OUTPUT ${modules}/.package-lock.json
    COMMAND ${MATCHWOOD_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
    WORKING_DIRECTORY ${folder} DEPENDS ${folder}/package-lock.json VERBATIM
    COMMENT "Installing npm packages for the dashboard (-DMATCHWOOD_NPM=OFF builds without it)")
endif()
set(MATCHWOOD_NODE_MODULES ${modules} CACHE INTERNAL "")
set(MATCHWOOD_WEB_CLIENT ${PROJECT_BINARY_DIR}/matchwood-client.js CACHE INTERNAL "")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS client/ts/src/*)
add_custom_command(OUTPUT ${MATCHWOOD_WEB_CLIENT}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${modules} ${modules}/.bin/esbuild
    ${PROJECT_SOURCE_DIR}/client/ts/src/index.ts --outfile=${MATCHWOOD_WEB_CLIENT}
    --bundle --format=esm --target=es2022 --log-level=warning
  DEPENDS ${sources} ${modules}/.package-lock.json VERBATIM)
add_custom_target(matchwood_web_client ALL DEPENDS ${MATCHWOOD_WEB_CLIENT})
