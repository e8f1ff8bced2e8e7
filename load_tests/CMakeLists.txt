find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

matchwood_module(load
  src/bot.cpp
  src/command_line.cpp
  src/distribution.cpp
  src/input_walk.cpp
  src/report.cpp
  src/run.cpp
  src/server_status.cpp
  src/threshold.cpp
  src/totals.cpp)
target_link_libraries(matchwood_load
  PUBLIC matchwood::client
  PRIVATE CLI11::CLI11 CURL::libcurl fmt::fmt nlohmann_json::nlohmann_json)

add_executable(matchwood-load src/main.cpp)
target_link_libraries(matchwood-load PRIVATE matchwood::load)

if(MATCHWOOD_BENCHMARKS)
  add_subdirectory(benchmarks)
  add_subdirectory(peers)
endif()
