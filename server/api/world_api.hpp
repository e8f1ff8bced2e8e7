// The admin API's view into a match's world, by the game's schema. A worker copies a bounded number
// of values, and an HTTP thread makes JSON of them.
#pragma once

#include <matchwood/server/game.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

void listEntities(const Game& game, Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply);
void mapMatch(const Game& game, Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply);

/// Runs `read(World&)` on the request's match between ticks, and answers with `describe` of its result.
template <class Read, class Describe>
void askWorld(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, const Read& read,
              Describe describe) {
  using Result = std::optional<std::invoke_result_t<Read, World&>>;
  const auto ask = [read](const Host& host, const std::string& id) {
    const Match* match = host.find(id);
    return match != nullptr ? Result{read(match->world())} : Result{};
  };
  askAboutMatch(mailbox, request, reply, ask, [describe](const Result& result) {
    if (!result) throw HttpError{404, "not_found", "No match has that id."};
    return jsonResponse(describe(*result));
  });
}

}  // namespace matchwood::serving
