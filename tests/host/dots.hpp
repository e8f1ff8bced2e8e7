// A small game for tests: dots that steer, fire and chat.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "matchwood/testing/test_server.hpp"

namespace dots {

namespace mw = matchwood;
using namespace std::chrono_literals;
using mw::ClientState;
using mw::Count;
using mw::EndReason;
using mw::ErrorCode;
using mw::testing::TestOptions;
using mw::testing::TestServer;
using Strings = std::vector<std::string>;

struct Position {
  float x = 0, y = 0;
};
struct Steer {
  float dx = 0;
  bool fire = false;
};
struct Chat {
  std::string text;
};

inline const mw::Fields<Position> positionFields{mw::field("x", &Position::x).range(0, 100'000).step(0.01),
                                                 mw::field("y", &Position::y).range(0, 1000).step(0.01)};
inline const mw::Fields<Steer> steerFields{mw::field("dx", &Steer::dx).range(-1, 1).step(0.5),
                                           mw::field("fire", &Steer::fire)};
inline const mw::Fields<Chat> chatFields{mw::field("text", &Chat::text).maxBytes(60'000)};

inline const mw::transport::LinkConditions badLink{.delay = 50ms, .jitter = 20ms, .loss = 0.05};

/// Declare match types with `addType`, then use `server()`, which starts on first need.
class DotsTest : public ::testing::Test {
 protected:
  explicit DotsTest(const mw::GameOptions& gameOptions = {}) : game("dots", gameOptions) {
    game.replicate<Position>("position", positionFields);
    game.input<Steer>(steerFields);
    game.message<Chat>("chat", chatFields);
  }
  void TearDown() override { running.reset(); }

  /// A match in which each player has a dot. Its hooks write to `events`, by the players' names.
  void addType(const std::string& name, const mw::MatchRules& rules = {},
               const std::function<void(mw::Match&)>& more = {}) {
    game.match(name, rules, [this, more](mw::Match& match) {
      match.onJoin([this](mw::Player& player) {
        player.spawn(Position{100, 100});
        events.push_back("join " + player.name());
      });
      match.onDrop([this](mw::Player& player) { events.push_back("drop " + player.name()); });
      match.onResume([this](mw::Player& player) { events.push_back("resume " + player.name()); });
      match.onLeave([this](mw::Player& player, EndReason reason) {
        events.push_back(std::string{mw::name(reason)} + ' ' + player.name());
      });
      match.onNoShow([this](const mw::PlayerInfo& info) { events.push_back("no-show " + info.name); });
      match.world().registerSystem("move", [this](mw::Query<Position, const Steer> steered) {
        steered.each([this](Position& at, const Steer& steer) {
          at.x += steer.dx;
          if (steer.fire) ++shots;  // not otherwise: matches on two workers would race for it
        });
      });
      if (more) more(match);
    });
  }

  TestServer& server() {
    if (game.matchTypes().empty()) addType("dots");
    if (!running) running.emplace(game, options);
    return *running;
  }
  mw::Host& host() { return server().host(); }
  std::uint64_t count(Count kind) { return host().stats().counts[kind]; }

  mw::Client& addClient(mw::ClientOptions clientOptions = {}) {
    mw::Client& client = server().addClient(std::move(clientOptions));
    client.replica().replicate<Position>("position", positionFields);
    client.input<Steer>(steerFields);
    client.message<Chat>("chat", chatFields);
    if (declareMore) declareMore(client);
    return client;
  }
  mw::Client& join(const std::string& name, mw::JoinOptions where = {.match = "dots"}) {
    where.name = name;
    return server().join(addClient(), where);
  }
  mw::Outcome<mw::JoinReply> reserve(mw::JoinOptions where = {.match = "dots"}) {
    return server().reserve({.options = std::move(where)});
  }
  /// The name of the error that a join gets, or "ok".
  std::string refusal(mw::JoinOptions where) {
    const auto outcome = reserve(std::move(where));
    return outcome ? "ok" : std::string{mw::name(outcome.error().code)};
  }

  [[nodiscard]] bool reaches(const mw::Client& client, ClientState state,
                             mw::transport::Duration limit = 10s) {
    return server().runUntil([&] { return client.state() == state; }, limit);
  }
  /// Waits for the client's end, and names the reason.
  std::string endOf(const mw::Client& client, mw::transport::Duration limit = 10s) {
    return reaches(client, ClientState::Ended, limit) ? std::string{mw::name(client.ending().reason)}
                                                      : "no end";
  }
  /// Of a client's own dot, on the server.
  float& xOf(const mw::Client& client) {
    return server().matchOf(client).world().get<Position>(server().playerOf(client).entity()).x;
  }
  /// Of a player's dot, in a client's replica; -1 if it is not there.
  static float shownX(const mw::Client& viewer, const mw::Client& owner) {
    for (const mw::ReplicaEntity* entity : viewer.replica().entities()) {
      if (entity->owner() == owner.session().player) return entity->get<Position>().x;
    }
    return -1;
  }
  bool logged(const std::string& text) { return server().log().find(text) != std::string::npos; }

  mw::Game game;
  TestOptions options{.printErrors = false};
  std::function<void(mw::Client&)> declareMore;
  Strings events;
  int shots = 0;
  std::optional<TestServer> running;
};

}  // namespace dots
