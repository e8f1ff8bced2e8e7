// Frames that are added to a file together.
#pragma once

#include "journal/contents.hpp"

namespace matchwood::hosting {
struct Notes;
}

namespace matchwood::recording {

class FrameBatch {
 public:
  /// Starts a file.
  void addStart(const Header& header);
  /// For a file that another build has started.
  void addHeader(const Header& header);
  void addRecord(const Aftermath& previous, const TickRecord& record) { add(encode(previous, record)); }
  void addCheckpoint(std::uint64_t tick, ByteSpan bytes) {
    addInPieces(Holds::Checkpoint, {}, {.tick = tick}, bytes);
  }
  void addSummary(std::string_view summary) {
    addInPieces(Holds::Summary, {}, {},
                {reinterpret_cast<const std::uint8_t*>(summary.data()), summary.size()});
  }
  void addNotes(const hosting::Notes& notes);
  void addShown(const Aftermath& hashes, const GivenIds& ids);

  /// False if something was more than a frame can hold.
  [[nodiscard]] bool isWhole() const { return whole_; }
  [[nodiscard]] ByteSpan bytes() const { return bytes_; }
  [[nodiscard]] std::vector<std::uint8_t> take() { return std::move(bytes_); }
  /// This thread's, empty. It lasts until the next call.
  static FrameBatch& fresh();

 private:
  void add(ByteSpan body);
  /// The last piece has the hashes and the events.
  void addInPieces(Holds holds, const Aftermath& hashes, const TickRecord& record, ByteSpan bytes);

  std::vector<std::uint8_t> bytes_, ids_;
  bool whole_ = true;
};

/// Throws RecordingError.
hosting::Notes decodeNotes(ByteSpan bytes);

}  // namespace matchwood::recording
