// The sending half of the reliable stream: what is queued, what is in flight, and what is due again.
#pragma once

#include <vector>

#include <matchwood/transport/bytes.hpp>

#include "channel/reliable_format.hpp"

namespace matchwood::transport {

class WireWriter;

class ReliableSender {
 public:
  /// The packet being filled.
  struct Carrier {
    std::uint64_t sequence = 0;
    Time sentAt;
  };

  void queue(Bytes message);
  std::size_t queuedBytes() const { return end() - acked_; }
  std::size_t unsentBytes() const { return end() - sent_; }

  /// Whether there is anything to write, taking all sent up to `overdue` and unacknowledged as lost.
  bool isDue(Time overdue) const;
  /// Writes lost segments, oldest first, and then new ones. Returns the bytes used.
  std::size_t write(MutableBytes room, const Carrier& carrier, Time overdue);
  void onAcked(std::uint64_t sequence);

 private:
  // A segment names its latest packet, so that packets without reliable data need no record here.
  struct Segment {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    Carrier carrier;
  };

  std::uint64_t end() const { return base_ + buffer_.size(); }
  std::size_t sendableBytes() const;
  void writeSegment(WireWriter& out, const Segment& segment) const;
  void discardAcked();

  // Offsets in the stream: base_ <= acked_ <= sent_ <= end().
  std::uint64_t base_ = 0;
  std::uint64_t acked_ = 0;
  std::uint64_t sent_ = 0;
  std::vector<std::uint8_t> buffer_;
  std::vector<Segment> inFlight_;  // In order of offset.
};

}  // namespace matchwood::transport
