# Small parts that the server, the gateway and the load tester share, and that know no sockets.
matchwood_module(support src/ids.cpp src/periodic.cpp src/toml_file.cpp src/values.cpp INTERNAL)
target_link_libraries(matchwood_support
  PUBLIC matchwood::transport
  PRIVATE fmt::fmt Threads::Threads tomlplusplus::tomlplusplus)
