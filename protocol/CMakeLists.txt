matchwood_module(protocol
  src/codec.cpp
  src/control.cpp
  src/describe.cpp
  src/envelope.cpp
  src/inputs.cpp
  src/join.cpp
  src/layout.cpp
  src/messages.cpp
  src/packing.cpp
  src/quantize.cpp
  src/record.cpp
  src/schema_wire.cpp
  src/type_registry.cpp)
matchwood_flatbuffers(matchwood_protocol schemas/control.fbs schemas/envelope.fbs schemas/schema.fbs)
target_link_libraries(matchwood_protocol PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
