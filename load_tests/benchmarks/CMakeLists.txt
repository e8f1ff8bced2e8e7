find_package(benchmark REQUIRED)

add_executable(transport-bench transport_bench.cpp)
target_link_libraries(transport-bench PRIVATE matchwood::transport PkgConfig::sodium benchmark::benchmark)
add_subdirectory(ecs)
add_subdirectory(replication)
add_subdirectory(host)
add_subdirectory(client)

if(MATCHWOOD_EXAMPLES)
  add_executable(replay-bench replay_bench.cpp)
  target_link_libraries(replay-bench PRIVATE arena_game matchwood::recording matchwood::testing)
endif()
