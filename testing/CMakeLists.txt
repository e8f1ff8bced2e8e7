matchwood_module(testing src/lockstep.cpp src/log_capture.cpp src/peer.cpp src/stream.cpp src/test_server.cpp)
target_link_libraries(matchwood_testing PUBLIC matchwood::host matchwood::client PRIVATE matchwood::recording spdlog::spdlog)
