// What NETCODE's tokens and packets have in common: the version, keys, and sealing under a sequence.
#pragma once

#include <array>

#include <sodium/crypto_aead_chacha20poly1305.h>

#include "wire.hpp"

namespace matchwood::transport::netcode {

inline constexpr std::array<std::uint8_t, 13> version{"NETCODE 1.03"};
inline constexpr std::size_t tagBytes = 16;

using Key = std::array<std::uint8_t, 32>;

struct KeyPair {
  Key clientToServer{};
  Key serverToClient{};
};

inline std::array<std::uint8_t, 12> nonceOf(std::uint64_t sequence) {
  std::array<std::uint8_t, 12> nonce{};
  std::memcpy(&nonce[4], &sequence, sizeof sequence);
  return nonce;
}

/// `sealed` is tagBytes longer than `plain`, and may start at the same place.
inline void seal(Bytes plain, Bytes associated, std::uint64_t sequence, const Key& key, MutableBytes sealed) {
  assert(sealed.size() == plain.size() + tagBytes);
  crypto_aead_chacha20poly1305_ietf_encrypt(
      sealed.data(), nullptr, plain.empty() ? sealed.data() : plain.data(), plain.size(), associated.data(),
      associated.size(), nullptr, nonceOf(sequence).data(), key.data());
}

/// The reverse of seal(). False if anything was changed.
inline bool unseal(Bytes sealed, Bytes associated, std::uint64_t sequence, const Key& key,
                   MutableBytes plain) {
  assert(sealed.size() <= plain.size() + tagBytes);
  return crypto_aead_chacha20poly1305_ietf_decrypt(plain.data(), nullptr, nullptr, sealed.data(),
                                                   sealed.size(), associated.data(), associated.size(),
                                                   nonceOf(sequence).data(), key.data()) == 0;
}

}  // namespace matchwood::transport::netcode
