#include "channel/reliable_receiver.hpp"

#include "wire.hpp"

namespace matchwood::transport {
namespace {

constexpr std::size_t maxEarlyRuns = 128;

}  // namespace

ReadStatus ReliableReceiver::read(Bytes segments) {
  if (isFatal(failure_) || segments.empty()) return failure_;
  buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(taken_ - base_));
  base_ = taken_;

  ReadStatus result = ReadStatus::Stored;
  for (WireReader in{segments}; !in.rest().empty();) {
    const auto offset = in.get<std::uint32_t>();
    const Bytes bytes = in.take(in.get<std::uint16_t>());
    const ReadStatus status = in.ok() && !bytes.empty() ? store(offset, bytes) : ReadStatus::Malformed;
    if (isFatal(status)) return failure_ = status;
    if (status == ReadStatus::NoRoom) result = status;
  }
  return result;
}

ReadStatus ReliableReceiver::store(std::uint32_t wireOffset, Bytes bytes) {
  const std::int64_t ahead = static_cast<std::int32_t>(wireOffset - static_cast<std::uint32_t>(ordered_));
  const std::int64_t endAhead = ahead + std::ssize(bytes);
  if (endAhead > static_cast<std::int64_t>(reliableWindowBytes)) return ReadStatus::Malformed;
  if (endAhead <= 0) return ReadStatus::Stored;

  // Bytes already in order are never written again, so a length cannot change once it has been checked.
  const Run run{ordered_ + std::max<std::int64_t>(ahead, 0), ordered_ + endAhead};
  const std::size_t needed = run.end - base_;
  if (needed > maxBufferBytes() || !addRun(run)) return ReadStatus::NoRoom;
  if (needed > buffer_.capacity()) buffer_.reserve(std::min(std::bit_ceil(needed), maxBufferBytes()));
  if (needed > buffer_.size()) buffer_.resize(needed);
  std::ranges::copy(bytes.last(run.end - run.begin), &buffer_[run.begin - base_]);
  return findMessages();
}

bool ReliableReceiver::addRun(Run run) {
  const auto first = std::ranges::lower_bound(early_, run.begin, {}, &Run::end);
  const auto last = std::ranges::upper_bound(early_, run.end, {}, &Run::begin);
  if (first != last) {
    run = {std::min(run.begin, first->begin), std::max(run.end, std::prev(last)->end)};
  } else if (run.begin != ordered_ && early_.size() >= maxEarlyRuns) {
    return false;
  }
  const auto place = early_.erase(first, last);
  if (run.begin == ordered_) {
    ordered_ = run.end;
  } else {
    early_.insert(place, run);
  }
  return true;
}

ReadStatus ReliableReceiver::findMessages() {
  while (ordered_ - whole_ >= lengthPrefixBytes) {
    const std::size_t length = lengthAt(whole_);
    if (length > largestMessage_) return ReadStatus::TooLarge;
    if (ordered_ - whole_ < lengthPrefixBytes + length) break;
    whole_ += lengthPrefixBytes + length;
  }
  return ReadStatus::Stored;
}

std::uint32_t ReliableReceiver::lengthAt(std::uint64_t offset) const {
  return WireReader{Bytes{buffer_}.subspan(offset - base_)}.get<std::uint32_t>();
}

std::optional<Bytes> ReliableReceiver::nextMessage() {
  if (taken_ == whole_) {
    if (buffer_.capacity() > idleStreamBytes && taken_ == base_ + buffer_.size()) {
      buffer_ = std::vector<std::uint8_t>{};
      early_.shrink_to_fit();
      base_ = taken_;
    }
    return std::nullopt;
  }
  const std::size_t length = lengthAt(taken_);
  const std::size_t start = taken_ - base_ + lengthPrefixBytes;
  taken_ += lengthPrefixBytes + length;
  // All before the message is done with, so it can slide back to an aligned place.
  std::uint8_t* aligned = buffer_.data() + (start & ~std::size_t{7});
  std::memmove(aligned, buffer_.data() + start, length);
  return Bytes{aligned, length};
}

}  // namespace matchwood::transport
