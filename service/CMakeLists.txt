# What a game server and a gateway both are: a program with settings, a log, signals, metrics and the public API.
matchwood_module(service
  src/flag_values.cpp
  src/join_limits.cpp
  src/key_ring.cpp
  src/logging.cpp
  src/public_gate.cpp
  src/public_requests.cpp
  src/service_config.cpp
  src/settings.cpp
  src/signals.cpp
  INTERNAL)
target_compile_definitions(matchwood_service PRIVATE MATCHWOOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(matchwood_service
  PUBLIC matchwood::host matchwood::http_server matchwood::support
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> spdlog::spdlog
    tomlplusplus::tomlplusplus)
