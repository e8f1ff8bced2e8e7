#include "channel/reliable_sender.hpp"

#include "wire.hpp"

namespace matchwood::transport {
namespace {

constexpr std::size_t maxSegmentsInFlight = 256;

}  // namespace

void ReliableSender::queue(Bytes message) {
  const std::size_t start = buffer_.size();
  buffer_.resize(start + lengthPrefixBytes + message.size());
  WireWriter out{MutableBytes{buffer_}.subspan(start)};
  out.put(static_cast<std::uint32_t>(message.size()));
  out.put(message);
}

std::size_t ReliableSender::sendableBytes() const {
  if (inFlight_.size() >= maxSegmentsInFlight) return 0;
  return std::min(end(), acked_ + reliableWindowBytes) - sent_;
}

bool ReliableSender::isDue(Time overdue) const {
  return sendableBytes() > 0 || std::ranges::any_of(inFlight_, [&](const Segment& segment) {
           return segment.carrier.sentAt <= overdue;
         });
}

std::size_t ReliableSender::write(MutableBytes room, const Carrier& carrier, Time overdue) {
  WireWriter out{room};
  for (std::size_t i = 0; i < inFlight_.size() && out.room() > segmentHeaderBytes; ++i) {
    const Segment lost = inFlight_[i];
    if (lost.carrier.sentAt > overdue) continue;
    const std::size_t size = std::min(lost.size, out.room() - segmentHeaderBytes);
    if (size < lost.size) {
      // The first segment may always split, so that the stream moves in any room.
      if (i > 0 && inFlight_.size() >= maxSegmentsInFlight) continue;
      inFlight_.insert(inFlight_.begin() + i + 1, {lost.offset + size, lost.size - size, lost.carrier});
    }
    inFlight_[i] = {lost.offset, size, carrier};
    writeSegment(out, inFlight_[i]);
  }
  if (out.room() > segmentHeaderBytes && sendableBytes() > 0) {
    inFlight_.push_back({sent_, std::min(sendableBytes(), out.room() - segmentHeaderBytes), carrier});
    sent_ += inFlight_.back().size;
    writeSegment(out, inFlight_.back());
  }
  return out.written().size();
}

void ReliableSender::writeSegment(WireWriter& out, const Segment& segment) const {
  out.put(static_cast<std::uint32_t>(segment.offset));
  out.put(static_cast<std::uint16_t>(segment.size));
  out.put(Bytes{buffer_}.subspan(segment.offset - base_, segment.size));
}

void ReliableSender::onAcked(std::uint64_t sequence) {
  if (std::erase_if(inFlight_,
                    [&](const Segment& segment) { return segment.carrier.sequence == sequence; }) == 0)
    return;
  acked_ = inFlight_.empty() ? sent_ : inFlight_.front().offset;
  discardAcked();
}

void ReliableSender::discardAcked() {
  // Waiting until half is done keeps the bytes moved in proportion to the bytes sent.
  if (acked_ - base_ < queuedBytes()) return;
  buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(acked_ - base_));
  base_ = acked_;
  if (buffer_.empty() && buffer_.capacity() > idleStreamBytes) {
    buffer_.shrink_to_fit();
    inFlight_.shrink_to_fit();
  }
}

}  // namespace matchwood::transport
