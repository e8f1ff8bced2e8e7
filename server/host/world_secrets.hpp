// The seeds of a server's worlds.
#pragma once

#include <optional>

#include "matchwood/ecs/random.hpp"
#include "matchwood/support/ids.hpp"

namespace matchwood::hosting {

/// Each is 256 bits from the system's random source, unless a test has fixed them all with one number.
class WorldSecrets {
 public:
  /// Matches that are restored need the `root` that they had.
  WorldSecrets(std::optional<std::uint64_t> fixed, const std::optional<Seed>& root)
      : fixed_(fixed), root_(root.value_or(draw())) {}

  [[nodiscard]] const Seed& ofRoot() const { return root_; }
  Seed ofNextMatch() { return draw(); }

 private:
  Seed draw() {
    Seed::Words words;
    for (std::uint64_t& word : words) word = fixed_ ? (*fixed_)() : randomWord();
    return {Seed::Kind::Secret, words};
  }

  std::optional<Random> fixed_;
  Seed root_;
};

}  // namespace matchwood::hosting
