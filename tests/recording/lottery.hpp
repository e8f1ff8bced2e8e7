// A quarry whose state depends on every source of chance, and on the ids that entities get after a peak.
// The stored fixtures are matches of this game, so what it does must stay as it is.
#pragma once

#include "recording/quarry.hpp"

namespace quarry {

inline void drawFromEverySource(mw::Match& match) {
  mw::World& world = match.world();
  const auto note = [&](auto value) {
    std::uint64_t& sum = world.get<Ledger>().sum;
    sum = sum * 31 + static_cast<std::uint64_t>(value);
  };
  const std::uint64_t tick = match.tick();
  if (tick == 5) world.spawnMany(3000, Marked{});
  if (tick == 6) {
    world.query<mw::With<Marked>>().each([&](mw::Entity entity) { world.commands().despawn(entity); });
  }
  if (tick % 100 != 0) return;
  note(world.uidOf(world.spawn(Marked{})));
  note(match.setup().seed);
  note(mw::Random{tick}());
  for (const auto& scene : {world.inherit(), world.createScene("round"), world.inherit({.seed = 3})}) {
    note(scene->random()());
    mw::SceneSerializer serializer{*scene};
    const std::vector<std::uint8_t> saved = serializer.save();
    note(scene->random()());
    serializer.load(saved);
    note(scene->random()());
    scene->dispose();
  }
  if (tick == 500) world.setSeed(4);
}

constexpr std::uint64_t lotteryTicks = 700;

inline mw::Game makeLottery() {
  struct Jackpot {
    std::uint64_t number;
  };
  mw::Game game = makeGame({.setUp =
                                [](mw::Match& match) {
                                  match.world().get<Ledger>().sum = match.world().get<const Jackpot>().number;
                                },
                            .eachTick = drawFromEverySource});
  game.onStart([](mw::World& root) { root.bindResource(Jackpot{root.random()()}); });
  return game;
}

/// Gives the match's id.
inline std::string recordLottery(const fs::path& folder) {
  const mw::Game game = makeLottery();
  mw::Recordings recordings{game, {folder}};
  mw::testing::TestOptions options;
  options.host.record = [&](const mw::MatchSetup& setup) { return recordings.start(setup); };
  mw::testing::TestServer server{game, options};
  mw::Client& client = server.join({.match = "quarry"});
  std::string id = client.session().matchId;
  shove(client, "hello");
  server.tick(lotteryTicks);
  (void)server.host().close(id);
  return id;
}

}  // namespace quarry
