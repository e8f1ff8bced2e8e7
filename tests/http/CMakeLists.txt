matchwood_test(http SOURCES http_test.cpp sources_test.cpp LIBRARIES matchwood::http_server e2e_support)
