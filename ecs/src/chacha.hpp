// The block function of ChaCha8: Bernstein's ChaCha with eight rounds, a 64-bit counter and a 64-bit nonce.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace matchwood::ecs_detail {

/// Each number stands for eight bytes of the cipher's input or output, lowest first.
constexpr std::array<std::uint64_t, 8> chacha8(const std::array<std::uint64_t, 4>& key, std::uint64_t counter,
                                               std::uint64_t nonce) {
  // The first two spell "expand 32-byte k".
  const std::array<std::uint64_t, 8> input{
      0x3320646E61707865U, 0x6B20657479622D32U, key[0], key[1], key[2], key[3], counter, nonce};
  std::array<std::uint32_t, 16> start{};
  for (std::size_t i = 0; i < start.size(); ++i)
    start[i] = static_cast<std::uint32_t>(input[i / 2] >> i % 2 * 32);

  std::array<std::uint32_t, 16> x = start;
  const auto quarterRound = [](std::uint32_t& a, std::uint32_t& b, std::uint32_t& c, std::uint32_t& d) {
    d = std::rotl(d ^ (a += b), 16);
    b = std::rotl(b ^ (c += d), 12);
    d = std::rotl(d ^ (a += b), 8);
    b = std::rotl(b ^ (c += d), 7);
  };
  for (int round = 0; round < 8; round += 2) {
    quarterRound(x[0], x[4], x[8], x[12]);
    quarterRound(x[1], x[5], x[9], x[13]);
    quarterRound(x[2], x[6], x[10], x[14]);
    quarterRound(x[3], x[7], x[11], x[15]);
    quarterRound(x[0], x[5], x[10], x[15]);
    quarterRound(x[1], x[6], x[11], x[12]);
    quarterRound(x[2], x[7], x[8], x[13]);
    quarterRound(x[3], x[4], x[9], x[14]);
  }
  std::array<std::uint64_t, 8> block{};
  for (std::size_t i = 0; i < x.size(); ++i) block[i / 2] |= std::uint64_t{x[i] + start[i]} << i % 2 * 32;
  return block;
}

}  // namespace matchwood::ecs_detail
