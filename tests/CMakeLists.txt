find_package(GTest REQUIRED)
include(GoogleTest)
include(node.cmake)

# matchwood_test(NAME SOURCES ... LIBRARIES ...): the program NAME-tests, whose cases carry the label NAME.
function(matchwood_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}-tests ${arg_SOURCES})
  target_link_libraries(${name}-tests PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimizing test bodies costs more time than it saves.
  target_compile_options(${name}-tests PRIVATE -O0)
  set_target_properties(${name}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

add_subdirectory(ecs)
add_subdirectory(protocol)
add_subdirectory(transport)
add_subdirectory(replication)
add_subdirectory(recording)
add_subdirectory(frontier)
add_subdirectory(host)
add_subdirectory(client)
add_subdirectory(server)
add_subdirectory(load_tests)
add_subdirectory(e2e)
add_subdirectory(client_ts)
