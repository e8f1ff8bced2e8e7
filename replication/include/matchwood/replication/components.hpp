// The components that say who an entity belongs to and who is sent it.
//
//   world.spawn(Position{}, Mine{}, mw::Team{red}, mw::Visibility{mw::Audience::Team});
#pragma once

#include <algorithm>
#include <vector>

#include "matchwood/protocol/ids.hpp"

namespace matchwood {

/// The player whose entity this is. An owner sees its entities at any distance and whatever the rules say.
struct Owner {
  PlayerId player = PlayerId::None;
};

/// On an entity that its `Owner` only steers for a while, so that it stays when that player leaves.
struct Borrowed {
  PlayerId from = PlayerId::None;  ///< The player who gets it back, if any.
  bool wasSteered = false;         ///< Whether it took that player's input.
};

struct Team {
  TeamId id = TeamId::None;
};

/// The players who are sent whatever of this entity is for `Audience::Chosen`.
struct Viewers {
  std::vector<PlayerId> players;

  [[nodiscard]] bool contains(PlayerId player) const {
    return std::ranges::find(players, player) != players.end();
  }
  void add(PlayerId player) {
    if (!contains(player)) players.push_back(player);
  }
  void remove(PlayerId player) { std::erase(players, player); }
};

/// Without this, an entity is for everyone, subject to the match's interest radius and rules, and is seen
/// only where its parent is.
struct Visibility {
  Audience audience = Audience::Everyone;
  bool always = false;         ///< Its audience sees it regardless of distance, rules and its parent.
  bool ignoresParent = false;  ///< It can be seen where its parent is not.
};

}  // namespace matchwood
