// The peer's recent packets: which came, which may be acknowledged, and which the peer has yet to hear of.
#pragma once

#include <bitset>

#include <matchwood/transport/channel.hpp>

namespace matchwood::transport {

/// The number nearest to `reference` that has these low 16 bits. It may be negative.
inline std::int64_t widenSequence(std::uint16_t low, std::uint64_t reference) {
  return static_cast<std::int64_t>(reference) + static_cast<std::int16_t>(low - reference);
}

class ReceivedPackets {
 public:
  std::uint64_t newest() const { return newest_; }

  PacketStatus statusOf(std::int64_t sequence) const {
    if (sequence > static_cast<std::int64_t>(newest_)) return PacketStatus::Fresh;
    if (sequence < 1 || newest_ - sequence >= packetHistory) return PacketStatus::TooOld;
    return seen_[newest_ - sequence] ? PacketStatus::Duplicate : PacketStatus::Fresh;
  }

  /// Takes a fresh packet.
  void add(std::uint64_t sequence) {
    if (sequence > newest_) {
      for (Mask* mask : {&seen_, &barred_, &acked_, &untold_}) *mask <<= sequence - newest_;
      newest_ = sequence;
    }
    seen_[newest_ - sequence] = true;
  }

  void acknowledge(std::uint64_t sequence) {
    if (!holds(sequence)) return;
    const std::size_t age = newest_ - sequence;
    if (!barred_[age] && !acked_[age]) acked_[age] = untold_[age] = true;
  }

  /// Keeps a packet from being acknowledged, whether acknowledge() comes before or after.
  void bar(std::uint64_t sequence) {
    if (!holds(sequence)) return;
    const std::size_t age = newest_ - sequence;
    barred_[age] = true;
    acked_[age] = untold_[age] = false;
  }

  /// Whether some untold ack lies behind the window of the newest ones.
  bool overdue() const { return untold_.any() && (untold_ >> (firstSet(acked_) + windowSize)).any(); }

  void writeAcks(PacketHeader& header) {
    if (acked_.none()) return;
    const std::size_t age = nextWindow();
    header.ack = static_cast<std::uint16_t>(newest_ - age);
    header.ackBits = static_cast<std::uint16_t>(((acked_ >> age) & window).to_ulong());
    untold_ &= ~(window << age);
  }

 private:
  using Mask = std::bitset<packetHistory>;  // Bit i is packet newest_ - i.
  static constexpr std::size_t windowSize = 16;
  static constexpr Mask window{0xffff};

  bool holds(std::uint64_t sequence) const {
    return newest_ - sequence < packetHistory && seen_[newest_ - sequence];
  }

  static std::size_t firstSet(const Mask& mask) {
    std::size_t age = 0;
    while (!mask[age]) ++age;
    return age;
  }

  /// Where the next header's window starts: at the newest ack, unless only older ones are untold.
  std::size_t nextWindow() const {
    const std::size_t newestAck = firstSet(acked_);
    if (untold_.none()) return newestAck;
    const std::size_t newestUntold = firstSet(untold_);
    return newestUntold < newestAck + windowSize ? newestAck : newestUntold;
  }

  std::uint64_t newest_ = 0;
  Mask seen_, barred_, acked_, untold_;
};

}  // namespace matchwood::transport
