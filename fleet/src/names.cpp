#include <matchwood/fleet/names.hpp>

#include <gnutls/crypto.h>

#include <matchwood/server/host_requests.hpp>

#include <matchwood/support/ids.hpp>

namespace matchwood::serving {

std::string digestOf(std::string_view text) {
  std::array<std::uint8_t, 32> hash{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, text.data(), text.size(), hash.data()) < 0)
    throw std::runtime_error{"GnuTLS refuses SHA-256"};
  std::string digest;
  for (const std::uint8_t byte : hash) digest += idAlphabet[byte % idAlphabet.size()];
  return digest;
}

std::string tagOf(std::string_view name) { return digestOf(name).substr(0, FleetPlace::tagLength); }

}  // namespace matchwood::serving
