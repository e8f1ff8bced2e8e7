// The components that say who an entity belongs to and who is sent it.
//
//   world.spawn(Position{}, Mine{}, mw::Team{red}, mw::Visibility{mw::Audience::Team});
#pragma once

#include "matchwood/protocol/ids.hpp"

namespace matchwood {

/// The player whose entity this is. An owner sees its entities at any distance and whatever the rules say.
struct Owner {
  PlayerId player = PlayerId::None;
};

struct Team {
  TeamId id = TeamId::None;
};

/// Without this, an entity is for everyone, subject to the match's interest radius and rules.
struct Visibility {
  Audience audience = Audience::Everyone;
  bool always = false;  ///< Its audience sees it regardless of distance and rules.
};

}  // namespace matchwood
