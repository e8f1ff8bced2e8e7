# matchwood_server_module(NAME SOURCES...): a library whose public headers are in server/include, and whose private
# ones are included by their path from server/, as "host/jobs.hpp".
function(matchwood_server_module name)
  matchwood_module(${name} ${ARGN} HEADERS ${PROJECT_SOURCE_DIR}/server/include)
  target_include_directories(matchwood_${name} PRIVATE ${PROJECT_SOURCE_DIR}/server)
endfunction()

add_subdirectory(host)
add_subdirectory(journal)

# The program around a host: sockets, clocks, files, signals and the HTTP routes.
matchwood_server_module(server
  api/admin_api.cpp
  api/common.cpp
  api/dashboard.cpp
  api/entities_api.cpp
  api/map_api.cpp
  api/public_api.cpp
  api/socket_api.cpp
  api/stats_api.cpp
  api/world_tables.cpp
  process/admin_token.cpp
  process/config.cpp
  process/crash_report.cpp
  process/mailbox.cpp
  process/metrics.cpp
  process/monitor.cpp
  process/replay_command.cpp
  process/serve.cpp
  process/tick_loop.cpp
  process/watchdog.cpp)
target_sources(matchwood_server PRIVATE
  ../http/src/deadlines.cpp
  ../http/src/exchange.cpp
  ../http/src/json.cpp
  ../http/src/listener.cpp
  ../http/src/message.cpp
  ../http/src/router.cpp
  ../http/src/server.cpp
  ../http/src/sources.cpp
  ../http/src/upgrades.cpp
  ../http/src/web_files.cpp
  ../support/src/histogram.cpp
  ../support/src/periodic.cpp
  ../service/src/flag_values.cpp
  ../service/src/join_limits.cpp
  ../service/src/logging.cpp
  ../service/src/public_gate.cpp
  ../service/src/public_requests.cpp
  ../service/src/settings.cpp
  ../service/src/signals.cpp
  ../fleet/src/caller.cpp
  ../fleet/src/json_parts.cpp
  ../fleet/src/names.cpp
  ../fleet/src/room_ledger.cpp
  ../fleet/src/sidecar.cpp)
foreach(module fleet http service support)
  target_include_directories(matchwood_server PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${module}/include>)
endforeach()
target_compile_definitions(matchwood_server PRIVATE MATCHWOOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(matchwood_server
  PUBLIC matchwood::host matchwood::recording
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::microhttpd
    CURL::libcurl prometheus-cpp::core spdlog::spdlog tomlplusplus::tomlplusplus)
matchwood_web_page(matchwood_server dashboardFiles ${PROJECT_SOURCE_DIR}/dashboard)
