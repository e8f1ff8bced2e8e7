add_library(matchwood_ecs INTERFACE)
add_library(matchwood::ecs ALIAS matchwood_ecs)
target_include_directories(matchwood_ecs INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
