// Checkpoints, restored and run on.
#include "checkpoints/rig.hpp"
#include "game.hpp"
#include "matchwood/server/lag_compensation.hpp"
#include "saving/files.hpp"

namespace matchwood::fuzz {
namespace {

using checkpoints::Rig;

struct Alarm {
  Entity about;
};
struct Splash {
  Entity from;
};

/// Leaves something in every part of a checkpoint, and uses whatever one gave it.
void setUpHarbour(Match& match) {
  World& world = match.world();
  Score& score = world.bindResource(Score{});
  compensateLag<Body>(match);
  match.onCreate(
      [&world] { world.setParent(world.spawn(Cargo{"boat"}), world.spawn(Body{}, smallHoard())); });
  match.onJoin([](Player& player) {
    player.spawn(Body{});
    player.state = std::string{"captain"};
  });
  match.onTimer<Alarm>([&world](const Alarm& alarm) {
    if (world.alive(alarm.about)) world.despawn(alarm.about);
  });
  match.every(std::chrono::milliseconds{30}, [&score] { score.points ^= 1; });
  world.registerSystem("listen", [&score](EventReader<Splash> splashes, Query<With<Marked>, Spawned> born) {
    for (const Splash& splash : splashes) score.leader = splash.from;
    born.each([&](Entity each) { score.leader = each; });
  });
  world.registerSystem("launch", [&match, &world](const LagCompensation<Body>& past) {
    const Entity launched = world.spawn(Body{}, Marked{});
    expect(world.uidOf(launched) != Uid{}, "an entity can be given a UID");
    world.events().send(Splash{launched});
    match.after(std::chrono::milliseconds{40}, Alarm{launched});
    for (const Player* player : match.players())
      past.each(*player, [&](Entity each, const Body& /*seen*/) { world.events().send(Splash{each}); });
  });
}

Game makeHarbourGame() {
  Game game{"harbour"};
  game.replicate<Body>("body", bodyFields());
  game.replicate<Cargo>("cargo", cargoFields());
  game.replicate<Hoard>("hoard", every_type::hoardFields());
  game.replicate<Marked>("marked");
  game.saveState<Score>("score", scoreFields());
  game.savePlayerState<std::string>("rank");
  game.saveEvent<Splash>("splash", {field("from", &Splash::from)});
  game.timer<Alarm>("alarm", {field("about", &Alarm::about)});
  game.input<Steer>(
      {field("dx", &Steer::dx).range(-1, 1), field("fire", &Steer::fire), field("target", &Steer::target)});
  game.match("harbour", {.seats = 3, .spectators = 1, .checkpoints = true}, setUpHarbour);
  return game;
}

const Game& harbourGame() {
  static const Game game = makeHarbourGame();
  return game;
}

std::vector<Buffer> checkpointSeeds() {
  Rig rig{harbourGame(), "harbour"};
  const auto body = [&rig] { return saving::openFile(saving::checkpointFormat, rig.save()).body; };
  std::vector<Buffer> seeds{body()};
  rig.step({record::Join{checkpoints::ann, {.name = "Ann", .data = {{"rank", "3"}}}},
            record::Join{checkpoints::bob, {.name = "Bob", .spectator = true}}});
  rig.skip(4);
  seeds.push_back(body());
  return seeds;
}

/// The input is a checkpoint's body, which is given the right checksum.
std::size_t runCheckpoint(Bytes input) {
  std::optional<Rig> rig;
  try {
    rig.emplace(harbourGame(), "harbour", saving::sealFile(saving::checkpointFormat, input));
  } catch (const CheckpointError&) {
    return 0;
  }
  rig->skip(4);
  const Rig again{harbourGame(), "harbour", rig->save()};
  expect(again.world().entityCount() == rig->world().entityCount(),
         "what was restored goes on, and can be restored again");
  return rig->world().entityCount();
}

}  // namespace

const Target checkpointsTarget{"checkpoints", checkpointSeeds, runCheckpoint};

}  // namespace matchwood::fuzz
