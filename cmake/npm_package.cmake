# Run by the build: compiles the TypeScript client of the tree SOURCE, with the npm packages in MODULES, and packs it
# as OUTPUT. Its dependencies go inside, so that it installs with no registry.

set(stage ${OUTPUT}.stage)
set(client ${stage}/client/ts)
set(package ${stage}/package)
file(REMOVE_RECURSE ${stage})
# A copy, since tsc looks for node_modules only above a source.
file(COPY ${SOURCE}/tsconfig.json DESTINATION ${stage})
file(COPY ${SOURCE}/client/ts DESTINATION ${stage}/client)
file(CREATE_LINK ${MODULES} ${stage}/node_modules SYMBOLIC)
execute_process(COMMAND ${MODULES}/.bin/tsc -p ${client}/tsconfig.build.json --outDir ${package}/dist
  COMMAND_ERROR_IS_FATAL ANY)

file(READ ${client}/package.json manifest)
string(JSON count LENGTH "${manifest}" dependencies)
math(EXPR last "${count} - 1")
foreach(index RANGE ${last})
  string(JSON name MEMBER "${manifest}" dependencies ${index})
  file(COPY ${MODULES}/${name} DESTINATION ${package}/node_modules)
endforeach()
# As text, since string(JSON) sorts keys, and the order of the exports counts.
string(REPLACE [["dependencies":]] [["bundleDependencies": true, "dependencies":]] manifest "${manifest}")
file(WRITE ${package}/package.json "${manifest}")
file(COPY ${SOURCE}/LICENSE DESTINATION ${package})

execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${OUTPUT} package WORKING_DIRECTORY ${stage}
  COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${stage})
