if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

add_executable(lockstep-arena lockstep_arena.cpp)
target_link_libraries(lockstep-arena PRIVATE arena_game)
target_compile_options(lockstep-arena PRIVATE -O0)
set_target_properties(lockstep-arena PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# Under a sanitizer, tests/client_ts and tests/e2e cover the same server code in less time.
if(NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(browser dashboard.test.js dashboard_debugger.test.js dashboard_outages.test.js
    PROGRAMS arena matchwood-load)
  matchwood_node_test(browser netcode.test.js PROGRAMS lockstep-arena)
  matchwood_node_test(browser arena.test.js PROGRAMS arena arena-load)
endif()
