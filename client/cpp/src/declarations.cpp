#include "declarations.hpp"

#include <mutex>
#include <stdexcept>

namespace matchwood::client_detail {
namespace {

template <class Info>
void bindAll(std::vector<Binding>& bindings, const std::vector<Info>& types, const std::string& what) {
  for (Binding& binding : bindings) {
    const std::string& name = binding.declaration.name();
    const std::optional<std::size_t> index = findType(types, name);
    if (!index)
      throw std::invalid_argument("the " + what + " \"" + name +
                                  "\" is declared here, and the server lacks it");
    binding.index = static_cast<std::uint16_t>(*index);
    binding.codec.emplace(binding.declaration, types[*index]);
    if (const std::string* field = binding.codec->handleField()) {
      throw std::invalid_argument('"' + *field + "\" is an ECS handle: on a client, make it a NetId");
    }
  }
}

}  // namespace

std::optional<std::string> Declarations::bind(const Schema& schema) {
  try {
    bindAll(inputs, schema.inputs, "input");
    bindAll(messages, schema.messages, "message");
  } catch (const std::invalid_argument& difference) {
    return difference.what();
  }
  return std::nullopt;
}

Binding& bindingOf(std::vector<Binding>& bindings, const std::type_info& type, std::string_view call) {
  for (Binding& binding : bindings) {
    if (*binding.declaration.type == type) return binding;
  }
  throw std::invalid_argument(std::string{"declare "} + type.name() + " with Client::" + std::string{call} +
                              " before joining");
}

std::shared_ptr<const Schema> shareSchema(const std::vector<std::uint8_t>& bytes, std::string& error) {
  static std::mutex mutex;
  static std::vector<std::uint8_t> lastBytes;
  static std::shared_ptr<const Schema> last;
  const std::scoped_lock lock{mutex};
  if (last && bytes == lastBytes) return last;
  std::optional<Schema> schema = decodeSchema(bytes, error);
  if (!schema) return nullptr;
  lastBytes = bytes;
  return last = std::make_shared<const Schema>(std::move(*schema));
}

}  // namespace matchwood::client_detail
