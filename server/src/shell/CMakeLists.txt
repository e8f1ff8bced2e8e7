target_sources(matchwood_server PRIVATE
  admin_token.cpp
  config.cpp
  crash_report.cpp
  flag_values.cpp
  histogram.cpp
  logging.cpp
  mailbox.cpp
  metrics.cpp
  monitor.cpp
  replay_command.cpp
  serve.cpp
  settings.cpp
  signals.cpp
  sources.cpp
  tick_loop.cpp
  watchdog.cpp
  api/admin_api.cpp
  api/common.cpp
  api/dashboard.cpp
  api/entities_api.cpp
  api/join_limits.cpp
  api/map_api.cpp
  api/stats_api.cpp
  api/world_tables.cpp
  api/public_api.cpp
  api/socket_api.cpp
  http/deadlines.cpp
  http/exchange.cpp
  http/json.cpp
  http/listener.cpp
  http/message.cpp
  http/router.cpp
  http/server.cpp
  http/upgrades.cpp
  http/web_files.cpp
  api/public_gate.cpp
  api/public_requests.cpp
  fleet/caller.cpp
  fleet/json_parts.cpp
  fleet/names.cpp
  fleet/room_ledger.cpp
  fleet/sidecar.cpp
  periodic.cpp)
target_compile_definitions(matchwood_server PRIVATE MATCHWOOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(matchwood_server
  PUBLIC matchwood::host matchwood::recording
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::microhttpd
    CURL::libcurl prometheus-cpp::core spdlog::spdlog tomlplusplus::tomlplusplus)
