find_package(spdlog REQUIRED)

matchwood_test(shell
  SOURCES api_test.cpp http_test.cpp monitoring_test.cpp settings_test.cpp sources_test.cpp units_test.cpp
    room_ledger_test.cpp world_tables_test.cpp
  LIBRARIES matchwood::server e2e_support spdlog::spdlog)
target_include_directories(shell-tests PRIVATE ${PROJECT_SOURCE_DIR}/server/src)
