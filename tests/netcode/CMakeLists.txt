matchwood_test(netcode
  SOURCES clock_sync_test.cpp duel_test.cpp interpolation_test.cpp lag_compensation_test.cpp prediction_test.cpp
    stage_test.cpp
  LIBRARIES matchwood::testing arena_game)
