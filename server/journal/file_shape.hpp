// What every file of one game has in common, be it a recording or a journal.
#pragma once

#include "journal/contents.hpp"
#include "journal/state_hasher.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood::recording {

class FileShape {
 public:
  FileShape(const Game& game, std::uint64_t build)
      : hasher_(game, formatVersion), header_{game.name(), game.ticksPerSecond()} {
    for (const auto& input : game.declared().inputs) header_.inputs.push_back(shapeOf(input.codec.type()));
    for (const auto& message : game.declared().messages)
      header_.messages.push_back(shapeOf(message.codec.type()));
    header_.parts = hasher_.parts();
    header_.build = build;
  }

  [[nodiscard]] const StateHasher& hasher() const { return hasher_; }
  [[nodiscard]] Header headerFor(const MatchSetup& setup) const {
    Header header = header_;
    header.setup = setup;
    return header;
  }
  [[nodiscard]] bool isOfThisBuild(const Header& other) const {
    return other.build == header_.build &&
           std::ranges::equal(other.parts, header_.parts, {}, &Shape::fingerprint, &Shape::fingerprint) &&
           std::ranges::equal(other.messages, header_.messages, {}, &Shape::fingerprint,
                              &Shape::fingerprint) &&
           other.inputs == header_.inputs;
  }

 private:
  StateHasher hasher_;
  Header header_;
};

}  // namespace matchwood::recording
