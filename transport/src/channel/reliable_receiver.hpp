// The receiving half of the reliable stream: puts segments in order and cuts messages from them. Its
// memory follows the bytes that came, never the length that a peer announces.
#pragma once

#include <vector>

#include <matchwood/transport/channel.hpp>

#include "channel/reliable_format.hpp"

namespace matchwood::transport {

class ReliableReceiver {
 public:
  explicit ReliableReceiver(std::size_t largestMessage) : largestMessage_(largestMessage) {}

  /// Takes one packet's segments.
  ReadStatus read(Bytes segments);
  std::optional<Bytes> nextMessage();

 private:
  struct Run {
    std::uint64_t begin, end;
  };

  ReadStatus store(std::uint32_t wireOffset, Bytes bytes);
  bool addRun(Run run);
  ReadStatus findMessages();
  std::uint32_t lengthAt(std::uint64_t offset) const;
  std::size_t maxBufferBytes() const { return largestMessage_ + lengthPrefixBytes + reliableWindowBytes; }

  std::size_t largestMessage_;
  ReadStatus failure_ = ReadStatus::Stored;
  // Offsets in the stream: base_ <= taken_ <= whole_ <= ordered_.
  std::uint64_t base_ = 0;     // Of the buffer's first byte.
  std::uint64_t taken_ = 0;    // The end of the messages handed out.
  std::uint64_t whole_ = 0;    // The end of the complete messages.
  std::uint64_t ordered_ = 0;  // The first byte that has not come.
  std::vector<std::uint8_t> buffer_;
  std::vector<Run> early_;  // What has come beyond ordered_: sorted, and with gaps between.
};

}  // namespace matchwood::transport
