// The reliable stream. Messages are laid end to end, each after its length (u32), and packets carry
// segments of that stream: the low 32 bits of an offset (u32), a length (u16), and that many bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace matchwood::transport {

inline constexpr std::size_t lengthPrefixBytes = sizeof(std::uint32_t);
inline constexpr std::size_t segmentHeaderBytes = sizeof(std::uint32_t) + sizeof(std::uint16_t);
/// How far past its first unacknowledged byte a sender may go, and so how much a receiver holds out of order.
inline constexpr std::size_t reliableWindowBytes = std::size_t{32} * 1024;
/// A stream's buffer is freed when it empties, unless it is as small as this.
inline constexpr std::size_t idleStreamBytes = 2048;

}  // namespace matchwood::transport
