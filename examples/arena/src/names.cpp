// Players' names, for the web client. They are asked for, so that the benchmark's bots are never sent them.
#include "arena/game.hpp"

namespace arena {
namespace {

constexpr std::uint32_t mostNamed = 16;

struct AskNames {};
struct Named {
  mw::PlayerId player = mw::PlayerId::None;
  std::string name;
};
struct Names {
  std::vector<Named> players;
};

}  // namespace

void declareNames(mw::Game& game) {
  const mw::Fields<Named> named{mw::field("player", &Named::player),
                                mw::field("name", &Named::name).maxBytes(mw::maxPlayerNameBytes)};
  game.request<AskNames, Names>("names", {},
                                {mw::field("players", &Names::players).maxItems(mostNamed).of(named)},
                                {.perSecond = 4, .burst = 8, .fromSpectators = true});
}

void answerNames(mw::Match& match) {
  match.onRequest<AskNames>([](mw::Player& asker, const AskNames& /*request*/) {
    Names names;
    for (const mw::Player* player : asker.match().players())
      names.players.push_back({player->id(), player->name()});
    return names;
  });
}

}  // namespace arena
