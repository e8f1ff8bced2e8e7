set(socket_calls src/socket/calls_portable.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(socket_calls src/socket/calls_linux.cpp)
endif()
# An object of its own, so that a test can link the portable calls in its place.
set_source_files_properties(${socket_calls} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

matchwood_module(transport PREFETCHED
  src/address.cpp
  src/link_simulator.cpp
  src/names.cpp
  src/secrets.cpp
  src/websocket.cpp
  src/units.cpp
  src/channel/channel.cpp
  src/channel/link_estimator.cpp
  src/channel/message_stream.cpp
  src/channel/stream_steps.cpp
  src/channel/path_mtu.cpp
  src/channel/reliable_receiver.cpp
  src/channel/reliable_sender.cpp
  src/netcode/client.cpp
  src/netcode/hints.cpp
  src/netcode/packets.cpp
  src/netcode/paths.cpp
  src/netcode/pieces.cpp
  src/netcode/routes.cpp
  src/netcode/server.cpp
  src/netcode/session.cpp
  src/netcode/ticket_history.cpp
  src/netcode/tokens.cpp
  src/socket/udp_socket.cpp
  ${socket_calls})
target_link_libraries(matchwood_transport
  PRIVATE $<BUILD_INTERFACE:MatchwoodFound::asio> PkgConfig::sodium MatchwoodFound::wslay Threads::Threads)
if(WIN32)
  # Asio hands each socket over once it is open, which it cannot always do from a completion port.
  target_compile_definitions(matchwood_transport PRIVATE ASIO_DISABLE_IOCP)
  target_link_libraries(matchwood_transport PRIVATE ws2_32)
endif()
