matchwood_test(client SOURCES client_test.cpp manual_test.cpp raw_peer_test.cpp LIBRARIES matchwood::testing)
