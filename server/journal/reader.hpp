// Reads a recording for one build of a game, and lets through only records that a host could have made.
#pragma once

#include <set>

#include "journal/contents.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood::recording {

/// Every call throws RecordingError.
class Reader {
 public:
  /// Reads the header, and refuses another game's.
  Reader(const Game& game, const std::filesystem::path& file);

  [[nodiscard]] std::uint8_t version() const { return frames_.version(); }
  [[nodiscard]] const Header& header() const { return header_; }

  /// Reads the next frame of a match that takes `input`, which may be null. False when there is none.
  bool next(const hosting::InputType* input);
  /// The same, and quicker: a record is neither whole nor checked against this build.
  bool skim();
  [[nodiscard]] Holds holds() const { return holds_; }
  /// Of a frame that holds no record, with those of the frames that led up to it.
  [[nodiscard]] const std::vector<std::uint8_t>& bytes() const { return bytes_; }
  /// Counts the frames that have been given, without a summary.
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// Of the last record, or else of the checkpoint that the file starts with.
  [[nodiscard]] std::uint64_t tick() const { return ticks_; }
  /// Whether this frame is that checkpoint.
  [[nodiscard]] bool isAtStart() const { return holds_ == Holds::Checkpoint && position_ == 1; }
  [[nodiscard]] FrameReader& frames() { return frames_; }
  [[nodiscard]] const Aftermath& previous() const { return previous_; }
  /// Its messages are numbered as in this build. Its tick is 0 in the frame that ends the recording.
  [[nodiscard]] const TickRecord& record() const { return record_; }
  [[nodiscard]] std::optional<std::uint64_t> damagedAt() const { return frames_.damagedAt(); }
  /// Set from the match's last record on.
  [[nodiscard]] std::optional<EndReason> closed() const { return closed_; }

 private:
  void declare(Header header);
  bool read(bool values);
  void checkEvent(record::Event& event);
  void checkInputs(const hosting::InputType* input);
  void checkMessage(record::Message& message, const TypeInfo& type);
  void checkValue(const TypeInfo& type, std::uint32_t firstWord) const;
  [[noreturn]] void impossible(const std::string& what) const;

  const Game* game_;
  FrameReader frames_;
  Header header_;
  std::size_t maxPresent_ = 0;
  std::vector<std::optional<std::uint16_t>> messages_;  // for each recorded type, this build's
  bool inputFits_ = false;
  Aftermath previous_;
  TickRecord record_;
  Holds holds_ = Holds::Record;
  std::vector<std::uint8_t> bytes_;
  bool inPieces_ = false, ended_ = false;
  std::uint64_t ticks_ = 0, position_ = 0;
  std::set<PlayerId> present_;
  std::optional<EndReason> closed_;
};

}  // namespace matchwood::recording
