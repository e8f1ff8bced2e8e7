// Squads of four are teams. Each has a plan that no other is sent.
#include "features.hpp"

namespace outpost {
namespace {

constexpr std::size_t squadSize = 4;

std::size_t membersOf(const mw::Match& match, mw::TeamId squad) {
  return std::ranges::count(match.players(), squad, &mw::Player::team);
}

/// A party stays together, in an empty squad if there is one. Anyone else goes to the first that has room.
mw::TeamId squadFor(const mw::Player& player) {
  const mw::Match& match = player.match();
  const std::uint32_t party = player.info().party;
  std::vector<mw::TeamId> open;
  for (int number = 1; number <= squadCount; ++number) {
    const auto squad = static_cast<mw::TeamId>(number);
    if (membersOf(match, squad) < squadSize) open.push_back(squad);
  }
  if (party == 0) return open.at(0);
  for (const mw::Player* other : match.players()) {
    if (other->info().party == party && std::ranges::count(open, other->team()) > 0) return other->team();
  }
  return std::ranges::min(open, {}, [&](mw::TeamId squad) { return membersOf(match, squad); });
}

}  // namespace

Plan& planOf(const mw::Player& player) {
  mw::World& world = player.match().world();
  mw::Entity found;
  world.query<const mw::Team, mw::With<Plan>>().each([&](mw::Entity entity, const mw::Team& team) {
    if (team.id == player.team()) found = entity;
  });
  return world.get<Plan>(found);
}

void declareSquads(mw::Game& game) {
  game.replicate<Plan>("plan", planFields);
  game.request<Propose, Done>("propose", proposeFields, {}, {.perSecond = 1, .burst = 4});
}

void setUpSquads(mw::Match& match) {
  match.onCreate([&match] {
    for (int squad = 1; squad <= squadCount; ++squad)
      match.world().spawn(Plan{}, mw::Team{static_cast<mw::TeamId>(squad)},
                          mw::Visibility{mw::Audience::Team});
  });
  match.onJoin([](mw::Player& player) { player.setTeam(squadFor(player)); });
  // The last one out leaves nothing for strangers to read.
  match.onLeave([&match](mw::Player& player) {
    const auto isMate = [&](const mw::Player* other) {
      return other->team() == player.team() && !other->isBot();
    };
    if (std::ranges::none_of(match.players(), isMate)) planOf(player) = {};
  });
  match.onRequest<Propose>([](mw::Player& player, const Propose& proposal) {
    planOf(player) = proposal.plan;
    return Done{};
  });
}

}  // namespace outpost
