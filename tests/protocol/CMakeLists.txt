matchwood_test(protocol
  SOURCES collections_test.cpp envelope_test.cpp field_test.cpp range_coder_test.cpp type_registry_test.cpp
  LIBRARIES matchwood::protocol)
