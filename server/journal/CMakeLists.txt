# Matches to files and back: recordings, and the journals of a state folder.
matchwood_server_module(recording
  arrival.cpp
  comparison.cpp
  decode.cpp
  encode.cpp
  file_journal.cpp
  files.cpp
  folder.cpp
  frame_batch.cpp
  frames.cpp
  playback.cpp
  reader.cpp
  recordings.cpp
  replay_file.cpp
  restoration.cpp
  shapes.cpp
  slab.cpp
  spool.cpp
  state_hasher.cpp
  store.cpp
  tape.cpp
  write_ahead.cpp
  write_ahead_recovery.cpp)
matchwood_read_notes(matchwood_recording)
matchwood_flatbuffers(matchwood_recording ../schemas/recording.fbs)
target_link_libraries(matchwood_recording PUBLIC matchwood::host PRIVATE PkgConfig::sodium spdlog::spdlog)
