if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

foreach(game kinds harbour)
  add_executable(${game}-server ${game}_server.cpp)
  target_link_libraries(${game}-server PRIVATE matchwood::server)
  target_include_directories(${game}-server PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${game}-server PRIVATE -O0)
endforeach()

add_executable(c-test c_test.c)
target_include_directories(c-test PRIVATE ${PROJECT_SOURCE_DIR}/examples/c_client)
target_link_libraries(c-test PRIVATE matchwood::c)
set_target_properties(c-test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
set_target_properties(kinds-server harbour-server c-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

matchwood_node_test(engines c.test.js PROGRAMS arena kinds-server harbour-server c-client c-test matchwood_c)
# Mono cannot load a library that was built with a sanitizer.
if(NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(engines csharp.test.js PROGRAMS arena kinds-server harbour-server matchwood_c)
endif()
