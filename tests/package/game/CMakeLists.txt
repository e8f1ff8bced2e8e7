# A project that links one PART of Matchwood, and does not say so beforehand.
cmake_minimum_required(VERSION 3.25)
project(game LANGUAGES CXX)

if(MATCHWOOD_GIT)
  include(FetchContent)
  FetchContent_Declare(matchwood GIT_REPOSITORY ${MATCHWOOD_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(matchwood)
else()
  find_package(matchwood REQUIRED)
endif()

add_executable(game ${PART}.cpp)
target_link_libraries(game PRIVATE matchwood::${PART})
if(PART STREQUAL "server")
  target_link_libraries(game PRIVATE matchwood::load matchwood::testing)
  matchwood_web_page(game page web assets)
endif()
