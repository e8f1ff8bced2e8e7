# The npm packages that web pages are bundled with, and the TypeScript client in the forms that it ships in. After
# `npm ci` they are in the source tree. Otherwise the build installs them, as locked, into the build folder.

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
  set(tools --omit=dev) # only what is installed takes tsc
  if(PROJECT_IS_TOP_LEVEL)
    set(tools --include=dev)
  endif()
  add_custom_command(OUTPUT ${modules}/.package-lock.json
    COMMAND ${MATCHWOOD_NPM} ci ${tools} --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
    WORKING_DIRECTORY ${folder} DEPENDS ${folder}/package-lock.json VERBATIM
    COMMENT "Installing npm packages for the dashboard (-DMATCHWOOD_NPM=OFF builds without it)")
endif()
set(MATCHWOOD_NODE_MODULES ${modules} CACHE INTERNAL "")
set(MATCHWOOD_WEB_CLIENT ${PROJECT_BINARY_DIR}/web/matchwood-client.js CACHE INTERNAL "")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS client/ts/src/*)
set(bundle ${CMAKE_COMMAND} -E env NODE_PATH=${modules} ${modules}/.bin/esbuild
  --bundle --format=esm --target=es2022 --log-level=warning)
add_custom_command(OUTPUT ${MATCHWOOD_WEB_CLIENT}
  COMMAND ${bundle} ${PROJECT_SOURCE_DIR}/client/ts/src/index.ts --outfile=${MATCHWOOD_WEB_CLIENT}
  DEPENDS ${sources} ${modules}/.package-lock.json VERBATIM)
add_custom_target(matchwood_web_client ALL DEPENDS ${MATCHWOOD_WEB_CLIENT})
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The same with `ws` inside, so that it also runs in Node. Pages are spared those bytes.
set(matchwood_single_file ${PROJECT_BINARY_DIR}/matchwood-client.js)
add_custom_command(OUTPUT ${matchwood_single_file}
  COMMAND ${bundle} ${PROJECT_SOURCE_DIR}/client/ts/src/single_file.ts --outfile=${matchwood_single_file}
    --platform=node --main-fields=module,main "--banner:js=const require = (name) => process.getBuiltinModule(name)"
    --define:process.env.WS_NO_BUFFER_UTIL=true --define:process.env.WS_NO_UTF_8_VALIDATE=true
  DEPENDS ${sources} ${modules}/.package-lock.json VERBATIM)

set(matchwood_npm_package ${PROJECT_BINARY_DIR}/matchwood-client-${PROJECT_VERSION}.tgz)
add_custom_command(OUTPUT ${matchwood_npm_package}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DMODULES=${modules} -DOUTPUT=${matchwood_npm_package}
    -P ${CMAKE_CURRENT_LIST_DIR}/npm_package.cmake
  DEPENDS ${sources} ${modules}/.package-lock.json cmake/npm_package.cmake client/ts/package.json
    client/ts/tsconfig.build.json tsconfig.json
  VERBATIM)
add_custom_target(matchwood_npm ALL DEPENDS ${matchwood_single_file} ${matchwood_npm_package})
add_dependencies(matchwood_npm matchwood_web_client) # so that npm runs once
