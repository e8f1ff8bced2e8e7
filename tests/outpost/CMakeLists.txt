if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

matchwood_test(outpost SOURCES items_test.cpp play_test.cpp riding_test.cpp sign_in_test.cpp
  LIBRARIES outpost_game outpost_screen e2e_support matchwood::testing)
if(NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(outpost page.test.js PROGRAMS outpost)
endif()
