matchwood_module(protocol
  src/codec.cpp
  src/describe.cpp
  src/envelope.cpp
  src/layout.cpp
  src/packing.cpp
  src/quantize.cpp
  src/record.cpp
  src/schema_wire.cpp)
matchwood_flatbuffers(matchwood_protocol schemas/envelope.fbs schemas/schema.fbs)
