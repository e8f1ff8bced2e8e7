// A client's own structs for inputs and messages, matched by name to a server's schema.
#pragma once

#include "matchwood/protocol/codec.hpp"

namespace matchwood::client_detail {

struct Binding {
  Declaration declaration;
  std::shared_ptr<void> held;  ///< For an input: the value last set.
  std::optional<Codec> codec;
  std::uint16_t index = 0;  ///< In the schema's list.
};

struct Declarations {
  /// Says what differs, if they do not fit.
  std::optional<std::string> bind(const Schema& schema);

  std::vector<Binding> inputs, messages;
};

/// The first of that C++ type. Throws if there is none; `call` names the way to declare it.
Binding& bindingOf(std::vector<Binding>& bindings, const std::type_info& type, std::string_view call);

/// Decodes a schema, or shares the last one that was decoded if the bytes are the same.
std::shared_ptr<const Schema> shareSchema(const std::vector<std::uint8_t>& bytes, std::string& error);

}  // namespace matchwood::client_detail
