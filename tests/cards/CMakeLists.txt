if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

matchwood_test(cards SOURCES ${PROJECT_SOURCE_DIR}/examples/cards/game_test.cpp LIBRARIES cards_game matchwood::testing)
if(NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(cards page.test.js PROGRAMS cards)
endif()
