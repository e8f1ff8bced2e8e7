// The admin API's view into a match's world, by the game's schema, whether the match is live or recorded.
// Whoever has the match copies a bounded number of values, and an HTTP thread makes JSON of them.
#pragma once

#include <matchwood/server/game.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

struct WorldQuestion {
  PlayerId player;  ///< As whom to look, if anyone.
  std::function<Render(const MatchView&)> read;

  /// What to respond, once there is a view or a reason why not.
  [[nodiscard]] Render answer(const Outcome<const MatchView*>& view) const;
};

/// Each throws a 400 for a bad query.
WorldQuestion askForEntities(const Game& game, const HttpRequest& request);
WorldQuestion askForMap(const Game& game, const HttpRequest& request);

/// Puts a question to the match that the path names.
void askWorld(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, WorldQuestion question);

}  // namespace matchwood::serving
