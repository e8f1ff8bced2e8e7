// What the web client tells its player of the server and the others. Nothing is sent while all is well.
#include "arena/game.hpp"

namespace arena {
namespace {

enum class Happening : std::uint8_t { Closing, Dropped, Resumed, Left };

struct News {
  Happening what = Happening::Closing;
  mw::PlayerId player = mw::PlayerId::None;
  std::string name;
};

News newsOf(Happening what, const mw::Player& player) { return {what, player.id(), player.name()}; }

}  // namespace

void declareNews(mw::Game& game) {
  game.message<News>(
      "news",
      {mw::field("what", &News::what).labels({"closing", "dropped", "resumed", "left"}),
       mw::field("player", &News::player), mw::field("name", &News::name).maxBytes(mw::maxPlayerNameBytes)},
      {.from = mw::Sender::Server});
}

void announceDrain(mw::Match& match) {
  match.onDrain([&match] { match.sendToAll(News{}); });
}

void announceAbsences(mw::Match& match) {
  match.onDrop([&match](mw::Player& player) { match.sendToAll(newsOf(Happening::Dropped, player)); });
  match.onLeave([&match](mw::Player& player) { match.sendToAll(newsOf(Happening::Left, player)); });
  match.onResume([&match](mw::Player& player) {
    match.sendToAll(newsOf(Happening::Resumed, player));
    // A page that was reloaded has forgotten.
    for (const mw::Player* other : match.players()) {
      if (!other->connected()) player.send(newsOf(Happening::Dropped, *other));
    }
  });
}

}  // namespace arena
