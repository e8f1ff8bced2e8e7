find_package(nlohmann_json REQUIRED)
set(transport_src ${PROJECT_SOURCE_DIR}/transport/src)

matchwood_test(transport
  SOURCES address_test.cpp acks_test.cpp connection_test.cpp handshake_test.cpp link_simulator_test.cpp
    message_stream_test.cpp paths_test.cpp reliable_test.cpp restart_test.cpp
    secrets_test.cpp udp_socket_test.cpp units_test.cpp vectors_test.cpp websocket_test.cpp
  LIBRARIES matchwood::transport PkgConfig::sodium nlohmann_json::nlohmann_json)
target_include_directories(transport-tests PRIVATE ${transport_src})

# Replaces operator new, so it is a program of its own.
matchwood_test(transport-memory SOURCES memory_test.cpp LIBRARIES heap_counter matchwood::transport)

# The socket tests again, on the calls that other systems use.
matchwood_test(transport-portable
  SOURCES udp_socket_test.cpp ${transport_src}/socket/calls_portable.cpp
  LIBRARIES matchwood::transport)
target_include_directories(transport-portable-tests PRIVATE ${transport_src})
target_compile_definitions(transport-portable-tests PRIVATE MATCHWOOD_PORTABLE_SOCKETS)
