// An outpost server and its players on the virtual clock, at a round trip of 100 ms and 1% loss.
#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <matchwood/testing/test_server.hpp>

#include "e2e/support/process.hpp"
#include "outpost/game.hpp"
#include "outpost/motion.hpp"
#include "outpost/screen.hpp"

namespace outpost {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

inline int countOf(const Slots& slots, Item item) {
  int count = 0;
  for (const Stack stack : slots) count += stack.item == item ? stack.count : 0;
  return count;
}

struct Rig {
  /// A player's name is its user id, and its credentials are its rating.
  static mw::Game trustingGame(Services& services) {
    mw::Game game = makeGame(services);
    game.authenticate([](const mw::JoinOptions& join, const mw::AuthReply& reply) {
      reply.accept({.userId = join.name, .data = {{"rating", join.credentials}}});
    });
    return game;
  }

  explicit Rig(std::uint64_t seed = 1, const std::string& state = {})
      : server(game,
               {.seed = seed, .link = {.delay = 50ms, .loss = 0.01}, .printErrors = false, .state = state}) {}

  Screen& join(const std::string& name, mw::JoinOptions where = {.match = "outpost"}) {
    where.name = name;
    Screen& screen = screens.emplace_back(server.addClient());
    server.join(screen.client, where);
    return screen;
  }
  /// Enough to leave no room for bots, in a world without enemies.
  std::array<Screen*, 4> joinFour() {
    const std::array four{&join("ann"), &join("bob"), &join("cat"), &join("dan")};
    for (const mw::Entity enemy : all<Enemy>()) world().despawn(enemy);
    return four;
  }
  std::string createWorld() {
    return server.host().create({.match = "outpost", .key = "home", .timeout = 2s}, server.now())->matchId;
  }

  /// "ok", or the refusal.
  template <class Request>
  std::string ask(Screen& screen, const Request& request) {
    const auto answer = std::make_shared<std::string>();
    screen.client.ask<Done>(
        request, [answer](const mw::Outcome<Done>& done) { *answer = done ? "ok" : done.error().message; });
    EXPECT_TRUE(server.runUntil([&] { return !answer->empty(); }, 30s));
    server.run(300ms);  // for the state that goes with it, and within the rate limits
    return *answer;
  }

  // The server's side, of the newest player's match.

  mw::World& world() { return server.matchOf(screens.back().client).world(); }
  template <class T>
  std::vector<mw::Entity> all() {
    std::vector<mw::Entity> found;
    world().query<const T>().each([&](mw::Entity entity, const T&) { found.push_back(entity); });
    return found;
  }
  mw::Entity survivor(const Screen& screen) {
    for (const mw::Entity entity : all<Survivor>()) {
      if (world().get<mw::Owner>(entity).player == screen.client.session().player) return entity;
    }
    return {};
  }
  mw::NetId idOf(mw::Entity entity) { return server.netIdOf(server.matchOf(screens.back().client), entity); }
  mw::Vec3& placeOf(mw::Entity entity) { return world().get<Body>(entity).at; }
  /// Outside the match's records, so not for a match that will be killed.
  void put(mw::Entity entity, float x, float z) {
    placeOf(entity) = {x, groundAt(world().get<Terrain>(), {x, 0, z}), z};
  }
  void put(const Screen& screen, float x, float z) { put(survivor(screen), x, z); }

  Services services;
  mw::Game game = trustingGame(services);
  mw::testing::TestServer server;
  std::deque<Screen> screens;
};

inline int carried(const Screen& screen, Item item) {
  return countOf(screen.self()->get<Backpack>().slots, item);
}
inline Body shown(const Screen& screen, mw::NetId id) { return screen.view.find(id)->get<Body>(); }

}  // namespace outpost
