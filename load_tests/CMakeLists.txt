matchwood_module(load
  src/bot.cpp
  src/bot_socket.cpp
  src/capacity.cpp
  src/chart.cpp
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
  src/setting.cpp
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
  # `./dev build` asks for these folders by name. The tests run only tracks-bench.
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
  add_subdirectory(peers EXCLUDE_FROM_ALL)
  set_target_properties(tracks-bench PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()
