// A game with every kind of field, message and view, whose hooks check what reaches them.
#pragma once

#include "matchwood/client/client.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/host.hpp"
#include "peer.hpp"
#include "support/every_type.hpp"

namespace matchwood::fuzz {

inline constexpr std::chrono::nanoseconds timestep{16'666'667};

struct Body {
  Vec2 at;
  float heading = 0;
  Quat turn;
};
struct Steer {
  float dx = 0;
  bool fire = false;
  Entity target;
};

enum class Mood : std::uint8_t { Calm, Wary, Angry };
struct Crate {
  std::int16_t count = 0;
  Entity owner;
};
/// A component, and a reliable message.
struct Cargo {
  std::string label;
  Mood mood = Mood::Calm;
  std::vector<Crate> crates;
  std::array<float, 2> shields{};
  std::uint64_t serial = 0;
  double weight = 0;
  bool sealed = false;
};
struct Marked {};
struct Score {
  std::int64_t points = 0;
  Entity leader;
};

/// A component, and a reliable message.
using every_type::Hoard;
/// Has something in each of its collections, and fits a datagram.
Hoard smallHoard();

Fields<Body> bodyFields();
Fields<Cargo> cargoFields();
Fields<Score> scoreFields();

/// Its match types are "small"; "wide", which has several pages and a radius of interest; and "vault", whose
/// hoards are edited all the time, and of which one is streamed.
const Game& theGame();

/// A host on a virtual clock.
struct Venue {
  explicit Venue(HostOptions options = {});

  /// A ticket for a WebSocket.
  Outcome<JoinReply> reserve(JoinOptions options);
  std::shared_ptr<transport::Connection> socketOn(Stream stream);
  void connect(const std::string& ticket, std::shared_ptr<transport::Connection> connection);
  void tick();

  Time now = startTime;
  Nowhere nowhere;
  Host host;
};

}  // namespace matchwood::fuzz
