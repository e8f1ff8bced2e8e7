// Keeps the presses that are over before a tick takes them, so that each still counts for one tick.
//
// A type does not say whether an integer is a number or a set of buttons. So no values are combined: a tick
// only ever takes one that the game has set.
#pragma once

#include "matchwood/protocol/inputs.hpp"
#include "matchwood/support/prefetch.hpp"

namespace matchwood::client_detail {

class Presses {
 public:
  Presses() = default;
  /// `rest` is the input with nothing pressed.
  Presses(const FieldInfo& root, std::span<const Word> rest);

  /// After each change to the input that is held.
  void note(std::span<const Word> held);
  /// Puts the oldest waiting press of each field into a tick's input, which is a copy of the held one.
  void apply(std::span<Word> input);
  void listMemory(MemoryList& out) const { out.addLists(fields_); }

 private:
  struct Watched {
    DiscreteField field;
    std::uint64_t rest = 0;
    std::uint64_t taken = 0;    ///< The last held value that a tick took.
    std::uint64_t pressed = 0;  ///< The press that is under way, or `taken`.
    std::vector<std::uint64_t> waiting;

    [[nodiscard]] bool isPress(std::uint64_t value) const;
    [[nodiscard]] bool isRelease(std::uint64_t value) const;
  };

  std::vector<Watched> fields_;
};

}  // namespace matchwood::client_detail
