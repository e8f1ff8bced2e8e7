cmake_minimum_required(VERSION 3.25)
project(arena LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(matchwood 0.1 REQUIRED COMPONENTS server)
endif()
find_package(SQLite3 REQUIRED)

# What clients share with the server.
add_library(arena_components INTERFACE)
target_include_directories(arena_components INTERFACE include)
target_link_libraries(arena_components INTERFACE matchwood::protocol)
# A fused multiply-add on one side alone would make predictions differ in their last bit.
target_compile_options(arena_components INTERFACE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)

# The game without a program around it, for tests and benchmarks too.
add_library(arena_game STATIC
  src/arena_match.cpp src/duel_match.cpp src/frontier_match.cpp src/game.cpp src/leaderboard.cpp src/names.cpp
  src/news.cpp)
target_link_libraries(arena_game PUBLIC arena_components matchwood::host PRIVATE SQLite::SQLite3)

add_executable(arena src/main.cpp)
target_link_libraries(arena PRIVATE arena_game matchwood::server)
matchwood_web_page(arena arenaWeb web)
set_target_properties(arena PROPERTIES ENABLE_EXPORTS ON) # names in a crash report's stack
