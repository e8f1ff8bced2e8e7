matchwood_test(protocol SOURCES envelope_test.cpp field_test.cpp LIBRARIES matchwood::protocol)
