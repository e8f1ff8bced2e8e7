# The sources of game/, as one unity file for clang-tidy alone. The tests build them as a project of their own.
add_library(dependent_game OBJECT EXCLUDE_FROM_ALL game/client.cpp game/ecs.cpp game/server.cpp)
target_link_libraries(dependent_game PRIVATE matchwood::load matchwood::server matchwood::testing)
set_target_properties(dependent_game PROPERTIES UNITY_BUILD_UNIQUE_ID MAIN_OF_THIS_FILE)
if(CMAKE_UNITY_BUILD)
  target_compile_definitions(dependent_game PRIVATE main=MAIN_OF_THIS_FILE)
endif()
matchwood_embed(dependent_game page)

if(MATCHWOOD_EXAMPLES AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(package fetched.test.js installed.test.js PROGRAMS matchwood-load minimal)
  # These compile projects, and the libraries too if ccache does not have them.
  set_tests_properties(package.fetched package.installed PROPERTIES TIMEOUT 1200)
endif()
