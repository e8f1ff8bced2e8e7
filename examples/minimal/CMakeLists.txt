# A whole project: copy this folder to start a game.
#   cmake -B build                       with Matchwood installed
#   cmake -B build -DMATCHWOOD_GIT=URL   to build Matchwood along with the game
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(minimal LANGUAGES CXX)

set(MATCHWOOD_GIT "" CACHE STRING "A git URL to fetch Matchwood from")
set(MATCHWOOD_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(MATCHWOOD_GIT)
  include(FetchContent)
  FetchContent_Declare(matchwood GIT_REPOSITORY ${MATCHWOOD_GIT} GIT_TAG ${MATCHWOOD_GIT_TAG})
  FetchContent_MakeAvailable(matchwood)
elseif(NOT TARGET matchwood::server)
  find_package(matchwood 0.1 REQUIRED COMPONENTS server)
endif()

add_executable(minimal main.cpp)
target_link_libraries(minimal PRIVATE matchwood::server)
