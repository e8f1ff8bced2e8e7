#include <matchwood/transport/secrets.hpp>

#include <stdexcept>

#include <sodium.h>

namespace matchwood::transport {
namespace {

int variantOf(Base64 alphabet) {
  return alphabet == Base64::Url ? sodium_base64_VARIANT_URLSAFE_NO_PADDING : sodium_base64_VARIANT_ORIGINAL;
}

Bytes bytesOf(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

}  // namespace

void fillRandom(MutableBytes bytes) {
  // Every handshake draws a salt or a nonce first, so this also picks libsodium's fastest ciphers in time.
  static const bool ready = sodium_init() >= 0;
  if (!ready) throw std::runtime_error("libsodium could not start");
  if (!bytes.empty()) randombytes_buf(bytes.data(), bytes.size());
}

std::string toBase64(Bytes bytes, Base64 alphabet) {
  if (bytes.empty()) return {};
  std::string text(sodium_base64_encoded_len(bytes.size(), variantOf(alphabet)), '\0');
  sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(), variantOf(alphabet));
  text.pop_back();  // The terminator.
  return text;
}

std::optional<std::vector<std::uint8_t>> fromBase64(std::string_view text, Base64 alphabet) {
  std::vector<std::uint8_t> bytes(text.size());
  if (text.empty()) return bytes;
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                        variantOf(alphabet)) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

bool constantTimeEqual(Bytes a, Bytes b) {
  return a.size() == b.size() && (a.empty() || sodium_memcmp(a.data(), b.data(), a.size()) == 0);
}

bool constantTimeEqual(std::string_view a, std::string_view b) {
  return constantTimeEqual(bytesOf(a), bytesOf(b));
}

}  // namespace matchwood::transport
