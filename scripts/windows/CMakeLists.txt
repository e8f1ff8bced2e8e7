# What `./dev windows` builds: the C library, with the example and the test that use it.
cmake_minimum_required(VERSION 3.25)
project(matchwood_windows LANGUAGES C CXX)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(FlatBuffers_DIR ${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
add_compile_definitions(CURL_STATICLIB SODIUM_STATIC)
# FindCURL takes a target that exists, and this one has what a static libcurl needs.
find_package(CURL CONFIG REQUIRED)

set(MATCHWOOD_COMPONENTS client CACHE STRING "")
add_subdirectory(../.. matchwood)
target_link_options(matchwood_c PRIVATE -s LINKER:-Map=${PROJECT_BINARY_DIR}/matchwood_c.map)

add_subdirectory(../../examples/c_client c_client)
add_executable(c-test ../../tests/engines/c_test.c)
target_include_directories(c-test PRIVATE ../../examples/c_client)
target_link_libraries(c-test PRIVATE matchwood::c)

file(COPY ${CMAKE_PREFIX_PATH}/licenses DESTINATION bin)
