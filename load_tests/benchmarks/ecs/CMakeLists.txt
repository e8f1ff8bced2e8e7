find_package(benchmark REQUIRED)

add_executable(ecs-bench arrays.cpp matchwood.cpp)
target_link_libraries(ecs-bench PRIVATE matchwood::ecs benchmark::benchmark_main)

# `./dev bench ecs` puts EnTT in build/entt. Without it, the other subjects still run.
find_path(MATCHWOOD_ENTT_INCLUDE entt/entity/registry.hpp HINTS ${PROJECT_SOURCE_DIR}/build/entt/include)
if(MATCHWOOD_ENTT_INCLUDE)
  target_sources(ecs-bench PRIVATE entt.cpp)
  target_include_directories(ecs-bench SYSTEM PRIVATE ${MATCHWOOD_ENTT_INCLUDE})
endif()

# Where a short loop happens to lie can change its speed by half, for any subject.
target_compile_options(ecs-bench PRIVATE -falign-loops=64)
# Each subject is compiled apart, so that none changes how another is inlined.
set_target_properties(ecs-bench PROPERTIES UNITY_BUILD OFF)
