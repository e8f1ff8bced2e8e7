matchwood_test(recording
  SOURCES disk_test.cpp files_test.cpp hashes_test.cpp replay_test.cpp saved_match_test.cpp
  LIBRARIES matchwood::recording matchwood::testing)
# Forged files are made with the library's own encoder.
target_include_directories(recording-tests PRIVATE ${PROJECT_SOURCE_DIR}/server)
target_compile_definitions(recording-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
