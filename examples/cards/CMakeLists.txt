# A whole project, which docs/tutorial.md walks through.
cmake_minimum_required(VERSION 3.25)
project(cards LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(matchwood 0.1 REQUIRED COMPONENTS server testing)
endif()

add_library(cards_game STATIC deal.cpp game.cpp)
target_link_libraries(cards_game PUBLIC matchwood::host)

add_executable(cards main.cpp)
target_link_libraries(cards PRIVATE cards_game matchwood::server)
matchwood_web_page(cards page web)

if(PROJECT_IS_TOP_LEVEL)
  find_package(GTest REQUIRED)
  add_executable(cards-tests game_test.cpp)
  target_link_libraries(cards-tests PRIVATE cards_game matchwood::testing GTest::gtest_main)
endif()
