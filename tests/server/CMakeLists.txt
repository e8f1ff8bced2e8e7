find_package(spdlog REQUIRED)

matchwood_test(server
  SOURCES
    api_test.cpp excerpts_test.cpp key_ring_test.cpp memory_gauge_test.cpp monitoring_test.cpp settings_test.cpp
    readiness_test.cpp workers_test.cpp world_tables_test.cpp
  LIBRARIES matchwood::server e2e_support spdlog::spdlog)
target_include_directories(server-tests PRIVATE ${PROJECT_SOURCE_DIR}/server)

if(MATCHWOOD_EXAMPLES)
  target_sources(server-tests PRIVATE xdp_test.cpp)
  add_dependencies(server-tests arena)
  set_source_files_properties(xdp_test.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS $<$<BOOL:${matchwood_has_xdp}>:MATCHWOOD_HAS_XDP>)
endif()
