// The bytes and the time that every layer of the transport takes. Only sockets read a clock: tests pass
// any Time they like, as long as it never goes back.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>

namespace matchwood::transport {

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;
using Duration = std::chrono::steady_clock::duration;
using Time = std::chrono::steady_clock::time_point;

}  // namespace matchwood::transport
