include(${CMAKE_CURRENT_LIST_DIR}/missing.cmake)

# matchwood_node_test(LABEL FILES... [PROGRAMS TARGETS...]): one test for each file of node:test cases.
# A file may import TypeScript. It finds each program in the variable MATCHWOOD_TEST_<TARGET>.
function(matchwood_node_test label)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PROGRAMS")
  find_program(NODE node)
  set(environment MATCHWOOD_TEST_SOURCE=${PROJECT_SOURCE_DIR} MATCHWOOD_TEST_OUTPUT=${CMAKE_CURRENT_BINARY_DIR})
  foreach(program IN LISTS arg_PROGRAMS)
    string(MAKE_C_IDENTIFIER ${program} variable)
    string(TOUPPER ${variable} variable)
    list(APPEND environment MATCHWOOD_TEST_${variable}=$<TARGET_FILE:${program}>)
  endforeach()
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(GET file STEM stem)
    if(NOT NODE OR NOT EXISTS ${PROJECT_SOURCE_DIR}/node_modules/.bin/esbuild)
      matchwood_missing(${label}.${stem} "It needs Node, and `npm ci` in the source folder.")
      continue()
    endif()
    add_test(NAME ${label}.${stem}
      COMMAND ${NODE} ${PROJECT_SOURCE_DIR}/tests/run_node_test.js ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${label}.${stem} PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT "${environment}")
  endforeach()
endfunction()
