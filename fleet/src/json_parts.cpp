#include <matchwood/fleet/json_parts.hpp>

namespace matchwood::serving {
namespace {

const Json& nullJson() {
  static const Json null;
  return null;
}

}  // namespace

const Json& partOf(const Json& json, std::initializer_list<const char*> keys) {
  const Json* part = &json;
  for (const char* key : keys) {
    const auto found = part->find(key);
    if (found == part->end()) return nullJson();
    part = &*found;
  }
  return *part;
}

std::string textIn(const Json& json, std::initializer_list<const char*> keys) {
  const Json& part = partOf(json, keys);
  return part.is_string() ? part.get<std::string>() : "";
}

std::int64_t numberIn(const Json& json, std::initializer_list<const char*> keys) {
  const Json& part = partOf(json, keys);
  return part.is_number_integer() ? part.get<std::int64_t>()
                                  : std::strtoll(textIn(part, {}).c_str(), nullptr, 10);
}

const Json& itemWith(const Json& list, const char* key, std::string_view value) {
  for (const Json& item : list) {
    if (textIn(item, {key}) == value) return item;
  }
  return nullJson();
}

}  // namespace matchwood::serving
