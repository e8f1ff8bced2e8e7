cmake_minimum_required(VERSION 3.25)
project(outpost LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(matchwood 0.1 REQUIRED COMPONENTS server client load)
endif()
find_package(SQLite3 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jwt REQUIRED IMPORTED_TARGET libjwt-gnutls gnutls)

# What clients share with the server. A fused multiply-add on one side would make predictions differ.
add_library(outpost_shared INTERFACE)
target_include_directories(outpost_shared INTERFACE include)
target_compile_options(outpost_shared INTERFACE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)

add_library(outpost_game STATIC
  src/bots.cpp src/enemies.cpp src/game.cpp src/inventory.cpp src/sign_in.cpp src/signs.cpp src/squads.cpp
  src/survivors.cpp src/terrain.cpp src/vault.cpp src/vehicles.cpp src/weapon.cpp)
set_target_properties(outpost_game PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(outpost_game PUBLIC outpost_shared matchwood::host PkgConfig::jwt
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)

add_executable(outpost src/main.cpp)
target_link_libraries(outpost PRIVATE outpost_game matchwood::server)
matchwood_web_page(outpost outpostWeb web)

add_library(outpost_screen STATIC src/screen.cpp)
target_link_libraries(outpost_screen PUBLIC outpost_shared matchwood::client)

add_executable(outpost-load src/load.cpp)
target_link_libraries(outpost-load PRIVATE outpost_screen matchwood::load)
