matchwood_test(http SOURCES http_test.cpp sources_test.cpp LIBRARIES matchwood::http_server e2e_support)

# Replaces getaddrinfo, so it is a program of its own.
matchwood_test(look-ups SOURCES look_ups_test.cpp LIBRARIES matchwood::client matchwood::http_client)
