// Which of the last 256 sequences have been seen. It compares by subtraction, so it cannot overflow.
#pragma once

#include <bitset>
#include <cstdint>

namespace matchwood::transport::netcode {

class ReplayWindow {
 public:
  /// Whether the sequence is neither seen nor too old to tell.
  bool isFresh(std::uint64_t sequence) const {
    return sequence > newest_ || (newest_ - sequence < size && !seen_[sequence % size]);
  }

  /// Call only once the packet has opened, or a forgery could move the window.
  void markSeen(std::uint64_t sequence) {
    if (sequence > newest_ && sequence - newest_ >= size) {
      seen_.reset();
      newest_ = sequence;
    }
    while (newest_ < sequence) seen_[++newest_ % size] = false;
    seen_[sequence % size] = true;
  }

 private:
  static constexpr std::size_t size = 256;
  std::uint64_t newest_ = 0;
  std::bitset<size> seen_;
};

}  // namespace matchwood::transport::netcode
