cmake_minimum_required(VERSION 3.25)
project(matchwood VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Authoritative multiplayer game servers on an ECS")

option(MATCHWOOD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MATCHWOOD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(MATCHWOOD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()
include(cmake/modules.cmake)
include(cmake/web.cmake)

add_subdirectory(ecs)
add_subdirectory(protocol)
add_subdirectory(transport)
add_subdirectory(replication)
add_subdirectory(client/cpp)
add_subdirectory(server)

if(MATCHWOOD_EXAMPLES)
  add_subdirectory(examples)
endif()
add_subdirectory(load_tests)
if(MATCHWOOD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
