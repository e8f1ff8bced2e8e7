if(MATCHWOOD_EXAMPLES)
  matchwood_test(frontier SOURCES frontier_test.cpp LIBRARIES arena_game matchwood::testing)
endif()
