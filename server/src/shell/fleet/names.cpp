#include "shell/fleet/names.hpp"

#include <gnutls/crypto.h>

#include <matchwood/server/host_requests.hpp>

#include "host/secrets.hpp"

namespace matchwood::shell {
namespace {

const Json& nullJson() {
  static const Json null;
  return null;
}

}  // namespace

std::string digestOf(std::string_view text) {
  std::array<std::uint8_t, 32> hash{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, text.data(), text.size(), hash.data()) < 0)
    throw std::runtime_error{"GnuTLS refuses SHA-256"};
  std::string digest;
  for (const std::uint8_t byte : hash) digest += hosting::idAlphabet[byte % hosting::idAlphabet.size()];
  return digest;
}

std::string tagOf(std::string_view name) { return digestOf(name).substr(0, FleetPlace::tagLength); }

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

}  // namespace matchwood::shell
