# The client alone, as a game for macOS or Android builds it. libcxx.test.js gives it clang and libc++.
cmake_minimum_required(VERSION 3.25)
project(libcxx_game LANGUAGES C CXX)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
add_link_options(LINKER:--no-undefined)

set(MATCHWOOD_COMPONENTS client CACHE STRING "")
add_subdirectory(../../.. matchwood)
add_subdirectory(../../../examples/c_client c_client)

add_executable(pilot pilot.cpp)
target_include_directories(pilot PRIVATE ../../../examples/arena/include)
target_link_libraries(pilot PRIVATE matchwood::client)
