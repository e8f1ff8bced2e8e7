// Our recent packets: when each left, and whether the peer has acknowledged it.
#pragma once

#include <bitset>

#include <matchwood/transport/channel.hpp>

namespace matchwood::transport {

class SentPackets {
 public:
  std::uint64_t newest() const { return newest_; }

  /// Numbers a packet, in the place of the one packetHistory before it.
  std::uint64_t add(Time now) {
    const std::size_t place = ++newest_ % packetHistory;
    acked_[place] = false;
    sentAt_[place] = stamp(now);
    return newest_;
  }

  /// Whether the packet is remembered. The calls below take only those that are.
  bool holds(std::uint64_t sequence) const { return newest_ - sequence < packetHistory; }
  bool isAcked(std::uint64_t sequence) const { return acked_[sequence % packetHistory]; }
  void markAcked(std::uint64_t sequence) { acked_[sequence % packetHistory] = true; }
  Duration ageOf(std::uint64_t sequence, Time now) const {
    const auto age = static_cast<std::int32_t>(stamp(now) - sentAt_[sequence % packetHistory]);
    return std::chrono::microseconds{std::max(age, 0)};
  }
  /// The ring of sending times, which ends the object.
  std::span<const std::uint32_t> times() const { return sentAt_; }

 private:
  // Wrapping microseconds halve the ring, and tell ages up to half an hour.
  static std::uint32_t stamp(Time time) {
    return static_cast<std::uint32_t>(
        std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count());
  }

  std::uint64_t newest_ = 0;
  std::bitset<packetHistory> acked_;
  std::array<std::uint32_t, packetHistory> sentAt_{};
};

}  // namespace matchwood::transport
