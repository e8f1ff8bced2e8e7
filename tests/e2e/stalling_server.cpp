// A game whose matches can be held up anywhere in their own code, for as long as a test likes.
//
// A match of "stalling" stops at the place that its option "at" names, while the gate is shut. Commands to a
// match of "steady" work the gate and read the counts. With --root, the root has a system that "counts" its
// ticks, or that also "touches" every match, or that "pounces": touches them only while one is held.
#include <atomic>
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>
#include <thread>

namespace mw = matchwood;

namespace {

std::atomic<bool> shut = false;
std::atomic<int> held = 0, setUps = 0, closes = 0, rootTicks = 0, touches = 0, tornReads = 0;

struct Dot {
  bool lit = false;
};
/// Odd only while its match's system runs.
struct Turns {
  int halves = 0;
};

void setUpStalling(mw::Match& match) {
  const auto pass = [at = match.option("at")](std::string_view place) {
    if (at != place || !shut) return;
    ++held;
    while (shut) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    --held;
  };
  ++setUps;
  pass("set-up");
  mw::World& world = match.world();
  world.spawn(Dot{});
  world.bindResource(Turns{});
  world.registerSystem("dawdle", [pass](Turns& turns) {
    ++turns.halves;
    pass("system");
    ++turns.halves;
  });
  match.onAdmit([pass](const mw::PlayerInfo&) { return pass("admit"), std::optional<std::string>{}; });
  match.onJoin([pass](mw::Player&) { pass("join"); });
  match.setRule([pass](const mw::Player&, mw::Entity) { return pass("rule"), true; });
  match.onClose([pass](mw::EndReason) { pass("close"), ++closes; });
  world.onEntityDespawn([pass](const mw::RemovalEvent&) { pass("teardown"); });
}

/// A resource of the root.
struct Map {};

void setUpSteady(mw::Match& match) {
  if (match.option("reads") == "map") match.world().registerSystem([](const Map&) {});
  match.world().spawn(Dot{});
  match.onCommand("gate", [](const std::string& state) { return shut = state == "shut", state; });
  match.onCommand("count", [](const std::string& name) {
    const std::map<std::string, int> counts{{"held", held},       {"set-ups", setUps},
                                            {"closes", closes},   {"root ticks", rootTicks},
                                            {"touches", touches}, {"torn reads", tornReads}};
    return std::to_string(counts.at(name));
  });
  match.onCommand("evacuate", [&match](const std::string& id) {
    match.onClose([&match, id](mw::EndReason) { match.moveTogether(match.players(), {.matchId = id}); });
    match.close();
    return id;
  });
}

void touchMatches(mw::SceneManager& scenes) {
  for (const auto& scene : scenes.all()) {
    if (const Turns* turns = scene->tryGet<Turns>()) tornReads += turns->halves % 2;
    scene->query<Dot>().each([](Dot& dot) { dot.lit = !dot.lit; });
  }
  ++touches;
}

}  // namespace

int main(int argc, char** argv) {
  std::string root;
  mw::Game game{"stalling"};
  game.replicate<Dot>("dot", {mw::field("lit", &Dot::lit)});
  game.match("stalling", {.seats = 4}, setUpStalling);
  game.match("steady", {}, setUpSteady);
  game.onStart([&](mw::World& world) {
    world.bindResource(Map{});
    if (!root.empty()) world.registerSystem([] { ++rootTicks; });
    if (root == "touches") world.registerSystem(touchMatches);
    if (root == "pounces") {
      world.registerSystem([](mw::SceneManager& scenes) {
        if (held > 0) touchMatches(scenes);
      });
    }
  });
  return mw::serve(game, argc, argv, {.flags = {{"root", &root, "What the root's system does"}}});
}
