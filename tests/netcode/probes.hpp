// A game whose entities move by formula, so that what a client shows at any tick can be checked.
#pragma once

#include <cmath>
#include <map>
#include <numbers>

#include "matchwood/client/interpolation.hpp"
#include "matchwood/client/prediction.hpp"
#include "netcode/links.hpp"

namespace netcode {

struct Probe {
  float x = 0;
  float heading = 0;
  mw::Quat facing;
  int level = 0;
  std::vector<float> trail;
  std::uint8_t hops = 0;
};
struct Cart {
  double x = 0;
  int shots = 0;
};
struct Pellet {
  int serial = 0;
};
struct Push {
  float dx = 0;
  bool fire = false;
};

inline void roll(Cart& cart, const Push& push) {
  cart.x += push.dx * 0.1;
  cart.shots += push.fire ? 1 : 0;
}

/// A probe at a tick: it moves 0.1 a tick, and turns 0.1 radians a tick.
inline Probe probeAt(double tick) {
  const auto angle = static_cast<float>(std::fmod(tick * 0.1, 2 * std::numbers::pi));
  return {static_cast<float>(tick * 0.1),
          angle,
          {0, 0, std::sin(angle / 2), std::cos(angle / 2)},
          static_cast<int>(tick) * 10,
          {static_cast<float>(tick * 0.1)}};
}

class Probes : public ::testing::Test {
 protected:
  template <class Target>
  static void declare(Target& target) {
    target.template replicate<Probe>(
        "probe", {mw::field("x", &Probe::x).range(0, 2000).step(0.01),
                  mw::field("heading", &Probe::heading).angle(1024),
                  mw::field("facing", &Probe::facing).step(0.001), mw::field("level", &Probe::level),
                  mw::field("trail", &Probe::trail).maxItems(3).range(0, 2000).step(0.01),
                  mw::field("hops", &Probe::hops)});
    target.template replicate<Cart>(
        "cart", {mw::field("x", &Cart::x).range(-999, 999).step(0.5), mw::field("shots", &Cart::shots)});
    target.template replicate<Pellet>("pellet", {mw::field("serial", &Pellet::serial)});
  }
  static mw::Fields<Push> pushFields() {
    return {mw::field("dx", &Push::dx).range(-1, 1), mw::field("fire", &Push::fire)};
  }

  /// Starts the server, and adds a client that has yet to join.
  mw::Client& start(const mw::transport::LinkConditions& link, const mw::ClientOptions& options = {}) {
    declare(game);
    game.predict<Cart>();
    game.input<Push>(pushFields());
    game.match("probes", rules, [this](mw::Match& match) {
      probe = match.world().spawn(Probe{});
      match.onJoin([](mw::Player& player) { player.spawn(Cart{}); });
      match.world().registerSystem(
          [this, &match](mw::Query<Probe> probes, mw::Query<Cart, const Push> carts) {
            probes.each([&](Probe& moved) { moved = script(static_cast<double>(match.tick())); });
            carts.each(roll);
          });
      if (setUp) setUp(match);
    });
    server.emplace(game, TestOptions{.link = link, .frame = fastFrame});
    client = &server->addClient(options);
    declare(client->replica());
    client->input<Push>(pushFields());
    return *client;
  }
  void join() { server->join(*client, {.match = "probes"}); }
  mw::Match& match() { return server->matchOf(*client); }
  Cart& cart() { return match().world().get<Cart>(server->playerOf(*client).entity()); }
  std::uint64_t count(mw::Count kind) { return server->host().stats().counts[kind]; }
  /// Calls `check` after each frame.
  void watch(mw::transport::Duration duration, const std::function<void()>& check) {
    for (auto frames = duration / fastFrame; frames > 0 && !HasFailure(); --frames) {
      server->run(fastFrame);
      check();
    }
  }

  mw::Game game{"probes"};
  mw::MatchRules rules;
  std::function<Probe(double)> script = probeAt;
  std::function<void(mw::Match&)> setUp;
  mw::Entity probe;
  std::optional<TestServer> server;
  mw::Client* client = nullptr;
};

}  // namespace netcode
