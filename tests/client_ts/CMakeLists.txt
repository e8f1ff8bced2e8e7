add_executable(replica-streams replica_streams.cpp)
target_link_libraries(replica-streams PRIVATE matchwood::replication)
target_compile_options(replica-streams PRIVATE -O0)
set_target_properties(replica-streams PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

matchwood_node_test(client_ts replica.test.js PROGRAMS replica-streams)
