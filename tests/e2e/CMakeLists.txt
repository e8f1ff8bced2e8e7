find_package(nlohmann_json REQUIRED)

add_library(e2e_support STATIC support/http.cpp support/openapi.cpp support/process.cpp support/server.cpp)
target_include_directories(e2e_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(e2e_support PUBLIC
  MATCHWOOD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" MATCHWOOD_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(e2e_support PRIVATE -O0)
target_link_libraries(e2e_support PUBLIC nlohmann_json::nlohmann_json matchwood::client matchwood::http_client)

if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()
find_package(SQLite3 REQUIRED)

foreach(name fragile stalling)
  add_executable(${name}-server ${name}_server.cpp)
  target_link_libraries(${name}-server PRIVATE arena_game matchwood::server)
  target_compile_options(${name}-server PRIVATE -O0)
  set_target_properties(${name}-server PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

matchwood_test(e2e
  SOURCES
    admin_api_test.cpp
    arena_test.cpp
    faults_test.cpp
    isolation_test.cpp
    leaderboard_test.cpp
    lifecycle_test.cpp
    load_test.cpp
    public_api_test.cpp
    recording_test.cpp
  LIBRARIES e2e_support arena_components matchwood::load matchwood::replication SQLite::SQLite3)
add_dependencies(e2e-tests arena minimal matchwood-load fragile-server stalling-server)

matchwood_test(arena-match SOURCES arena_match_test.cpp LIBRARIES arena_game matchwood::testing)
