add_executable(matches-bench matches_bench.cpp)
target_link_libraries(matches-bench PRIVATE matchwood::testing)

if(MATCHWOOD_EXAMPLES)
  find_package(spdlog REQUIRED)
  add_executable(host-bench host_bench.cpp)
  target_link_libraries(host-bench PRIVATE arena_game matchwood::testing PkgConfig::sodium spdlog::spdlog)
endif()
