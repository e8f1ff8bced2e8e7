# Matches, seats and matchmaking, free of I/O. The server and the test harness both drive it.
matchwood_server_module(host
  input_buffer.cpp
  link.cpp
  room.cpp
  room_receive.cpp
  room_send.cpp
  ../match/match.cpp
  ../match/simulation.cpp
  host.cpp
  hub.cpp
  hub_rooms.cpp
  hub_seats.cpp
  joining.cpp
  matchmaking.cpp
  moves.cpp
  tickets.cpp
  secrets.cpp
  jobs.cpp
  log.cpp
  ../match/game.cpp
  ../match/lag_compensation.cpp
  ../match/replay.cpp)
# The first seven files are a match's tick: compiled as one, its small per-client calls are inlined.
set_target_properties(matchwood_host PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
target_link_libraries(matchwood_host PUBLIC matchwood::replication matchwood::transport PRIVATE spdlog::spdlog)
