# Matches, sessions, seats and matchmaking, free of I/O. The server and the test harness both drive it.
matchwood_server_module(host
  hosted_match.cpp
  delivery.cpp
  prefetcher.cpp
  views.cpp
  ../session/input_buffer.cpp
  ../session/link.cpp
  ../session/visit.cpp
  ../session/welcome.cpp
  ../match/match.cpp
  ../match/roster.cpp
  ../match/simulation.cpp
  match_table.cpp
  pacer.cpp
  tick_scheduler.cpp
  admission.cpp
  authenticator.cpp
  capacity.cpp
  costs.cpp
  ended_seats.cpp
  handovers.cpp
  holdings.cpp
  host.cpp
  job_queue.cpp
  jobs.cpp
  leaves.cpp
  log.cpp
  match_life.cpp
  matchmaker.cpp
  merger.cpp
  moves.cpp
  names.cpp
  seat_table.cpp
  tickets.cpp
  ../session/message_streams.cpp
  ../session/secrets.cpp
  ../session/session.cpp
  ../match/game.cpp
  ../match/lag_compensation.cpp
  ../match/ownership.cpp
  ../match/replay.cpp
  ../match/steered_list.cpp
  ../match/tick_record.cpp
  ../match/timers.cpp)
# The first ten files are a match's tick: compiled as one, its small per-client calls are inlined.
set_target_properties(matchwood_host PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
target_link_libraries(matchwood_host PUBLIC matchwood::replication matchwood::transport PRIVATE spdlog::spdlog)
