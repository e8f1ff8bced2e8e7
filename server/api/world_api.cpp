#include "api/world_api.hpp"

namespace matchwood::serving {

Render WorldQuestion::answer(const Outcome<const MatchView*>& view) const {
  // An exception that came out would end the match.
  return renderOf([&] { return read(*valueOrThrow(view)); });
}

void askWorld(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, WorldQuestion question) {
  const PlayerId player = question.player;
  const Look answer = [reply, asked = std::move(question)](const Outcome<const MatchView*>& view) {
    reply(asked.answer(view));
  };
  postOrRefuse(mailbox, Mailbox::Lane::Operator,
               [id = request.parts.at("id"), player, answer](Host& host, Time /*now*/) {
                 host.look(id, player, answer);
               });
}

}  // namespace matchwood::serving
