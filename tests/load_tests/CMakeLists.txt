find_package(nlohmann_json REQUIRED)

matchwood_test(load
  SOURCES bots_test.cpp report_test.cpp scenario_test.cpp server_status_test.cpp
  LIBRARIES e2e_support matchwood::http_server matchwood::load matchwood::support nlohmann_json::nlohmann_json)
target_include_directories(load-tests PRIVATE ${PROJECT_SOURCE_DIR}/load_tests/src)

if(MATCHWOOD_EXAMPLES)
  target_sources(load-tests PRIVATE parts_test.cpp runs_test.cpp verdicts_test.cpp)
  add_dependencies(load-tests arena arena-load fragile-server matchwood-load)
  if(NOT MATCHWOOD_SANITIZE)
    matchwood_node_test(load report.test.js PROGRAMS arena matchwood-load)
  endif()
endif()
