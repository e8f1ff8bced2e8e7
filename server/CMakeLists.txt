# matchwood_server_module(NAME SOURCES...): a library whose public headers are in server/include, and whose private
# ones are included by their path from server/, as "host/jobs.hpp".
function(matchwood_server_module name)
  matchwood_module(${name} ${ARGN} HEADERS ${PROJECT_SOURCE_DIR}/server/include)
  target_include_directories(matchwood_${name} PRIVATE ${PROJECT_SOURCE_DIR}/server)
  target_link_libraries(matchwood_${name} PUBLIC matchwood::support)
endfunction()

# matchwood_read_notes(TARGET): lets TARGET's sources include the host's headers that use notes.fbs.
function(matchwood_read_notes target)
  add_dependencies(${target} matchwood_host_schemas)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/server/host/generated)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:flatbuffers::flatbuffers>)
endfunction()

add_subdirectory(host)
add_subdirectory(journal)

# The program around a host: sockets, clocks, files, signals and the HTTP routes.
matchwood_server_module(server
  api/admin_api.cpp
  api/arrivals_api.cpp
  api/common.cpp
  api/dashboard.cpp
  api/entities_api.cpp
  api/excerpts.cpp
  api/map_api.cpp
  api/players_api.cpp
  api/profile_api.cpp
  api/public_api.cpp
  api/record_json.cpp
  api/recording_inspector.cpp
  api/recordings_api.cpp
  api/sight_json.cpp
  api/socket_api.cpp
  api/stats_api.cpp
  api/value_json.cpp
  api/world_api.cpp
  api/world_tables.cpp
  process/admin_token.cpp
  process/config.cpp
  process/crash_report.cpp
  process/departures.cpp
  process/mailbox.cpp
  process/memory_gauge.cpp
  process/metrics.cpp
  process/monitor.cpp
  process/mover.cpp
  process/program_watch.cpp
  process/receiver.cpp
  process/replay_command.cpp
  process/replay_process.cpp
  process/serve.cpp
  process/standing_worlds.cpp
  process/state.cpp
  process/tick_loop.cpp
  process/udp_port.cpp
  process/watchdog.cpp
  process/workers.cpp)
# One unit for the routes, and one for the rest.
set_target_properties(matchwood_server PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
target_link_libraries(matchwood_server
  PUBLIC matchwood::host matchwood::recording matchwood::service
  PRIVATE matchwood::fleet matchwood::xdp $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::microhttpd
    prometheus-cpp::core spdlog::spdlog)
matchwood_read_notes(matchwood_server)
matchwood_web_page(matchwood_server dashboardFiles ${PROJECT_SOURCE_DIR}/dashboard)
