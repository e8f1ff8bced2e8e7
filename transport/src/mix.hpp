// The bit mixer behind address hashes and simulated links.
#pragma once

#include <cstdint>

namespace matchwood::transport {

/// SplitMix64's output function: one to one, and each input bit reaches every output bit.
constexpr std::uint64_t mixBits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace matchwood::transport
