matchwood_module(protocol
  src/codec.cpp
  src/codec_steps.cpp
  src/control.cpp
  src/describe.cpp
  src/edit_reader.cpp
  src/edit_writer.cpp
  src/envelope.cpp
  src/field.cpp
  src/field_path.cpp
  src/inputs.cpp
  src/items.cpp
  src/join.cpp
  src/keys.cpp
  src/layout.cpp
  src/memory_trace.cpp
  src/messages.cpp
  src/packing.cpp
  src/quantize.cpp
  src/record.cpp
  src/schema_wire.cpp
  src/splices.cpp
  src/type_registry.cpp)
matchwood_flatbuffers(matchwood_protocol schemas/control.fbs schemas/envelope.fbs schemas/schema.fbs)
target_link_libraries(matchwood_protocol PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
