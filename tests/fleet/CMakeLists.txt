set(gateway ${PROJECT_SOURCE_DIR}/fleet/gateway)
matchwood_test(fleet
  SOURCES overview_test.cpp replacements_test.cpp room_ledger_test.cpp room_offer_test.cpp ${gateway}/overview.cpp
  LIBRARIES matchwood::fleet)
target_include_directories(fleet-tests PRIVATE ${gateway})

if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

matchwood_node_test(fleet gateway.test.js PROGRAMS fragile-server matchwood-gateway)
matchwood_node_test(fleet renewal.test.js rollout.test.js PROGRAMS fragile-server matchwood-gateway)
matchwood_node_test(fleet sidecar.test.js PROGRAMS fragile-server)
matchwood_node_test(fleet sizing.test.js)

add_executable(nomad-server nomad_server.cpp)
target_link_libraries(nomad-server PRIVATE matchwood::server)
target_compile_options(nomad-server PRIVATE -O0)
set_target_properties(nomad-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
matchwood_node_test(fleet handover.test.js PROGRAMS nomad-server matchwood-gateway)

if(NOT MATCHWOOD_SANITIZE)
  matchwood_node_test(fleet replacement.test.js PROGRAMS arena matchwood-gateway matchwood-load)
  matchwood_node_test(fleet scenario.test.js PROGRAMS arena matchwood-gateway matchwood-load)
  # Bots that wait seconds for a core lose their tickets, and the recovery from a kill has a deadline.
  set_tests_properties(fleet.scenario PROPERTIES RUN_SERIAL ON)
endif()
