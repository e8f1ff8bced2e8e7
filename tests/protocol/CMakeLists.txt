matchwood_test(protocol SOURCES envelope_test.cpp field_test.cpp type_registry_test.cpp LIBRARIES matchwood::protocol)
