# Restarts on the virtual clock, and then real processes that are killed.
matchwood_test(durability
  SOURCES folder_test.cpp jobs_test.cpp restart_test.cpp worlds_test.cpp
  LIBRARIES e2e_support matchwood::recording matchwood::testing)
target_compile_definitions(durability-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_executable(bank-server bank_server.cpp)
target_link_libraries(bank-server PRIVATE matchwood::client matchwood::server)
target_include_directories(bank-server PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(bank-server PRIVATE -O0)
set_target_properties(bank-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

matchwood_test(processes SOURCES processes_test.cpp LIBRARIES e2e_support matchwood::host)
add_dependencies(processes-tests bank-server)
