// Making, writing and comparing secrets. Every call is safe from any thread.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <matchwood/transport/bytes.hpp>

namespace matchwood::transport {

/// Fills `bytes` from the system's secure generator.
void fillRandom(MutableBytes bytes);

/// N secure random bytes.
template <std::size_t N>
std::array<std::uint8_t, N> randomBytes() {
  std::array<std::uint8_t, N> bytes{};
  fillRandom(bytes);
  return bytes;
}

enum class Base64 : std::uint8_t {
  Standard,  ///< With + / and padding, as tickets are written.
  Url,       ///< With - _ and no padding, for links and headers.
};

std::string toBase64(Bytes bytes, Base64 alphabet = Base64::Standard);
/// Nothing unless all of `text` is base64.
std::optional<std::vector<std::uint8_t>> fromBase64(std::string_view text,
                                                    Base64 alphabet = Base64::Standard);

/// Compares in a time that depends on the lengths alone.
bool constantTimeEqual(Bytes a, Bytes b);
bool constantTimeEqual(std::string_view a, std::string_view b);

}  // namespace matchwood::transport
