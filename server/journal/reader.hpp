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
  [[nodiscard]] const Aftermath& previous() const { return previous_; }
  /// Its messages are numbered as in this build. Its tick is 0 in the frame that ends the recording.
  [[nodiscard]] const TickRecord& record() const { return record_; }
  [[nodiscard]] std::optional<std::uint64_t> damagedAt() const { return frames_.damagedAt(); }
  /// Set from the match's last record on.
  [[nodiscard]] std::optional<EndReason> closed() const { return closed_; }

 private:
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
  std::uint64_t ticks_ = 0;
  std::set<PlayerId> present_;
  std::optional<EndReason> closed_;
};

}  // namespace matchwood::recording
