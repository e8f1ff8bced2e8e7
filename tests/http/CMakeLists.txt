matchwood_test(http SOURCES http_test.cpp sources_test.cpp LIBRARIES matchwood::server e2e_support)
