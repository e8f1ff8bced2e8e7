if(NOT MATCHWOOD_EXAMPLES)
  return()
endif()

matchwood_node_test(fleet gateway.test.js PROGRAMS fragile-server matchwood-gateway)
matchwood_node_test(fleet sidecar.test.js PROGRAMS fragile-server)
