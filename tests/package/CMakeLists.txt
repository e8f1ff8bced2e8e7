# The sources of game/ and libcxx/, as one unity file for clang-tidy alone. The tests build them as projects of their own.
add_library(dependent_game OBJECT EXCLUDE_FROM_ALL game/client.cpp game/ecs.cpp game/server.cpp
  libcxx/pilot.cpp)
target_link_libraries(dependent_game PRIVATE matchwood::load matchwood::server matchwood::testing)
target_include_directories(dependent_game PRIVATE ${PROJECT_SOURCE_DIR}/examples/arena/include)
set_target_properties(dependent_game PROPERTIES UNITY_BUILD_UNIQUE_ID MAIN_OF_THIS_FILE)
if(CMAKE_UNITY_BUILD)
  target_compile_definitions(dependent_game PRIVATE main=MAIN_OF_THIS_FILE)
endif()
matchwood_embed(dependent_game page)

if(MATCHWOOD_EXAMPLES AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(package fetched.test.js installed.test.js PROGRAMS matchwood-load minimal)
  matchwood_node_test(package libcxx.test.js PROGRAMS arena)
  # These compile projects, and the libraries too if ccache does not have them.
  set_tests_properties(package.fetched package.installed package.libcxx PROPERTIES TIMEOUT 1200)
endif()
