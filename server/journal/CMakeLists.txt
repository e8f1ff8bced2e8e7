# Matches to files and back.
matchwood_server_module(recording
  decode.cpp
  encode.cpp
  folder.cpp
  frames.cpp
  reader.cpp
  recordings.cpp
  replay_file.cpp
  shapes.cpp
  spool.cpp
  state_hasher.cpp
  tape.cpp)
matchwood_flatbuffers(matchwood_recording ../schemas/recording.fbs)
target_link_libraries(matchwood_recording PUBLIC matchwood::host PRIVATE PkgConfig::sodium spdlog::spdlog)
