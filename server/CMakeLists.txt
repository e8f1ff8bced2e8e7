# Matches, seats and matchmaking, free of I/O. The server and the test harness both drive it.
matchwood_module(host
  src/host/input_buffer.cpp
  src/host/link.cpp
  src/host/room.cpp
  src/host/room_receive.cpp
  src/host/room_send.cpp
  src/match/match.cpp
  src/match/simulation.cpp
  src/host/host.cpp
  src/host/hub.cpp
  src/host/hub_rooms.cpp
  src/host/hub_seats.cpp
  src/host/joining.cpp
  src/host/matchmaking.cpp
  src/host/moves.cpp
  src/host/tickets.cpp
  src/host/secrets.cpp
  src/host/jobs.cpp
  src/host/log.cpp
  src/match/game.cpp
  src/match/lag_compensation.cpp
  src/match/replay.cpp)
# The first seven files are a match's tick: compiled as one, its small per-client calls are inlined.
set_target_properties(matchwood_host PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
target_link_libraries(matchwood_host PUBLIC matchwood::replication matchwood::transport PRIVATE spdlog::spdlog)

# Matches to files and back.
matchwood_module(recording
  src/recording/decode.cpp
  src/recording/encode.cpp
  src/recording/folder.cpp
  src/recording/frames.cpp
  src/recording/reader.cpp
  src/recording/recordings.cpp
  src/recording/replay_file.cpp
  src/recording/shapes.cpp
  src/recording/spool.cpp
  src/recording/state_hasher.cpp
  src/recording/tape.cpp)
matchwood_flatbuffers(matchwood_recording schemas/recording.fbs)
target_link_libraries(matchwood_recording PUBLIC matchwood::host PRIVATE PkgConfig::sodium spdlog::spdlog)

# The program around a host: sockets, clocks, files and signals.
matchwood_module(server)
add_subdirectory(src/shell)
matchwood_web_page(matchwood_server dashboardFiles dashboard)
add_subdirectory(gateway)
