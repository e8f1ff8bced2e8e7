// What the fuzz targets share. An input is a list of steps, each a byte for its kind and then its data. A
// marker parts them, so that a mutation which changes one step's length leaves the others whole.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

#include "matchwood/transport/datagram.hpp"

namespace matchwood::fuzz {

using transport::Bytes;
using transport::Time;
using Buffer = std::vector<std::uint8_t>;

inline constexpr Time startTime{std::chrono::hours{1}};
inline constexpr std::array<std::uint8_t, 4> stepMarker{0xf7, 'S', 'T', 'P'};
inline constexpr std::size_t maxSteps = 200;

struct Target {
  std::string_view name;
  /// Valid inputs, made by the product's encoders.
  std::vector<Buffer> (*seeds)();
  /// Gives how much of the input got past every check, which for a seed must be more than nothing.
  std::size_t (*run)(Bytes input);
};

extern const Target channelTarget, checkpointsTarget, clientTarget, datagramsTarget, hostTarget, pagesTarget,
    recordingsTarget, scenesTarget;

/// Aborts unless a promise of the product holds.
void expect(bool holds, const char* promise);
/// Starts libsodium's random bytes anew, so that keys and secrets are the same in every run.
void rewindRandom();

inline Buffer copyOf(Bytes bytes) { return {bytes.begin(), bytes.end()}; }
inline std::string_view textOf(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes bytesOf(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
template <class T>
Bytes plainBytes(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

/// Splits a T off the front. What is missing reads as zeros.
template <class T>
T take(Bytes& bytes) {
  T value{};
  const std::size_t size = std::min(sizeof value, bytes.size());
  std::copy_n(bytes.begin(), size, reinterpret_cast<std::uint8_t*>(&value));
  bytes = bytes.subspan(size);
  return value;
}

template <class Kind>
void addStep(Buffer& input, Kind kind, Bytes first = {}, Bytes second = {}) {
  for (const Bytes part : {plainBytes(kind), first, second, Bytes{stepMarker}}) {
    input.insert(input.end(), part.begin(), part.end());
  }
}

/// Calls `visit(kind, data)`. The data ends where its allocation does, so that reading past it is caught.
template <class Kind, class Visit>
void eachStep(Bytes input, Visit visit) {
  for (std::size_t count = 0; count < maxSteps && !input.empty(); ++count) {
    const auto kind = static_cast<Kind>(take<std::uint8_t>(input) % (static_cast<int>(Kind::Last) + 1));
    const std::size_t size = std::min(textOf(input).find(textOf(stepMarker)), input.size());
    visit(kind, Bytes{copyOf(input.first(size))});
    input = input.subspan(std::min(size + stepMarker.size(), input.size()));
  }
}

struct Nowhere final : transport::DatagramSink {
  void send(const transport::Datagram& /*datagram*/) override {}
};

}  // namespace matchwood::fuzz
