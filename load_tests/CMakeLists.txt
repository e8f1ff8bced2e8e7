matchwood_module(load
  src/bot.cpp
  src/bot_socket.cpp
  src/capacity.cpp
  src/command_line.cpp
  src/html_report.cpp
  src/input_walk.cpp
  src/merge.cpp
  src/meter.cpp
  src/part.cpp
  src/part_file.cpp
  src/progress.cpp
  src/report.cpp
  src/run.cpp
  src/scenario.cpp
  src/schedule.cpp
  src/script.cpp
  src/server_status.cpp
  src/slices.cpp
  src/threshold.cpp
  src/totals.cpp
  src/worker.cpp)
target_link_libraries(matchwood_load
  PUBLIC matchwood::client
  PRIVATE matchwood::http_client matchwood::support $<BUILD_INTERFACE:CLI11::CLI11> fmt::fmt
    $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads tomlplusplus::tomlplusplus)

add_executable(matchwood-load src/main.cpp)
target_link_libraries(matchwood-load PRIVATE matchwood::load)
matchwood_install(matchwood-load)

if(MATCHWOOD_BENCHMARKS)
  add_subdirectory(benchmarks)
  add_subdirectory(peers)
endif()
