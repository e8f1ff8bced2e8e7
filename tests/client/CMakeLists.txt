matchwood_test(client
  SOURCES client_test.cpp manual_test.cpp pace_test.cpp raw_peer_test.cpp rebuilt_server_test.cpp scripted_server.cpp
    transcript_test.cpp
  LIBRARIES matchwood::testing)
target_compile_definitions(client-tests PRIVATE MATCHWOOD_TRANSCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/transcripts")
