if(MATCHWOOD_EXAMPLES AND NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(deploy machine.test.js renewal.test.js restart.test.js PROGRAMS minimal)
endif()
