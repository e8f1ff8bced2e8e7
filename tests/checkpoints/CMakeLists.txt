matchwood_test(checkpoints
  SOURCES builds_test.cpp continuing_test.cpp declaring_test.cpp past_test.cpp
  LIBRARIES matchwood::host)
target_include_directories(checkpoints-tests PRIVATE ${PROJECT_SOURCE_DIR}/server)
target_compile_definitions(checkpoints-tests PRIVATE TESTS="${PROJECT_SOURCE_DIR}/tests")
if(MATCHWOOD_EXAMPLES)
  find_package(SQLite3 REQUIRED)
  target_sources(checkpoints-tests PRIVATE arena_test.cpp)
  target_link_libraries(checkpoints-tests PRIVATE arena_game SQLite::SQLite3)
endif()
