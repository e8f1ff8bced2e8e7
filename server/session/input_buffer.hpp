// One client's inputs between their arrival and their tick. Exactly one comes out per tick.
//
// A tick without an input is filled with a guess, and the late input is still applied after it. The buffer
// thereby grows to cover the link's jitter. It shrinks by leaving out inputs that press or release nothing.
// A field that changes in nearly every input is taken for an axis, and holds no input back.
#pragma once

#include "matchwood/protocol/inputs.hpp"
#include "matchwood/server/declared.hpp"
#include "session/scratch.hpp"

namespace matchwood::hosting {

class InputBuffer {
 public:
  struct Taken {
    std::span<const Word> words;
    std::uint64_t viewTime;
    bool fresh;
  };

  InputBuffer(const InputType& type, std::uint32_t ticksPerSecond);

  /// Takes a packet's body, with its header's fields. False if it is malformed.
  [[nodiscard]] bool receive(std::span<const std::uint8_t> body, std::uint16_t newest, std::uint64_t tick);
  /// This tick's input, or nothing when the default applies. A client that `predicts` is left more slack.
  std::optional<Taken> take(bool predicts, Counts& counts);

  /// The number of the last input that was applied.
  [[nodiscard]] std::uint64_t applied() const { return applied_; }
  /// Since the last call: the fewest inputs left waiting after a tick, or minus the longest run of guesses.
  std::int8_t takeLead();

 private:
  friend class Prefetcher;

  struct Button {
    DiscreteField field;
    std::uint16_t changes = 0;  ///< A bit for each of the last inputs that were applied.
  };

  [[nodiscard]] std::uint64_t waiting() const { return ring_.newest() - applied_; }
  [[nodiscard]] bool canLeaveOut(std::uint64_t number) const;
  void measureSurplus(bool predicts);
  void trim(bool predicts, Counts& counts);
  std::optional<Taken> guess(Counts& counts);

  const InputType* type_;
  std::uint64_t applied_ = 0;
  std::uint64_t viewTime_ = 0;
  std::uint32_t ticksPerSecond_;
  std::uint32_t missed_ = 0;        // ticks in a row
  std::uint32_t crowdedTicks_ = 0;  // in a row, with more waiting than the slack
  std::uint32_t leastWaiting_ = 0;  // in those ticks
  std::uint32_t surplus_ = 0;       // inputs to leave out when they allow it
  int lead_ = INT8_MAX;
  std::vector<Word> last_, beforeLast_;
  std::vector<Button> buttons_;
  InputRing ring_;
};

}  // namespace matchwood::hosting
