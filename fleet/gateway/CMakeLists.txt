add_executable(matchwood-gateway
  allocator.cpp
  api.cpp
  config.cpp
  directory.cpp
  finder.cpp
  handovers.cpp
  keys.cpp
  kubernetes.cpp
  leaves.cpp
  main.cpp
  matchmaker.cpp
  overview.cpp)
target_link_libraries(matchwood-gateway
  PRIVATE matchwood::fleet nlohmann_json::nlohmann_json prometheus-cpp::core spdlog::spdlog)
matchwood_install(matchwood-gateway)
