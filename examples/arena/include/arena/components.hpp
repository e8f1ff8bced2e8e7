// What travels between the arena's server and its clients. It needs neither the ECS nor the server.
#pragma once

#include <matchwood/protocol/field.hpp>

namespace arena {

namespace mw = matchwood;

inline constexpr float fieldSize = 200;
inline constexpr int fullHealth = 100;
inline constexpr int maxScore = 1'000'000;

struct Position {
  float x = 0, y = 0;
};

/// A player's avatar.
struct Pilot {
  float aim = 0;
  int health = fullHealth;
  int score = 0;
};

struct Shot {};
struct Drone {};
struct Pickup {};

/// A player's input. Angles are in radians.
struct Controls {
  float heading = 0;
  float aim = 0;
  bool stop = false;
};

/// Declares the components to a server's Game or to a client's Replica.
template <class Target>
void declareComponents(Target& target) {
  target.template replicate<Position>("position",
                                      {mw::field("x", &Position::x).range(0, fieldSize).step(0.01),
                                       mw::field("y", &Position::y).range(0, fieldSize).step(0.01)});
  target.template replicate<Pilot>("pilot", {mw::field("aim", &Pilot::aim).angle(256),
                                             mw::field("health", &Pilot::health).range(0, fullHealth),
                                             mw::field("score", &Pilot::score).range(0, maxScore)});
  target.template replicate<Shot>("shot");
  target.template replicate<Drone>("drone");
  target.template replicate<Pickup>("pickup");
}

/// Declares the input to a Game or to a Client.
template <class Target>
void declareInput(Target& target) {
  target.template input<Controls>({mw::field("heading", &Controls::heading).angle(),
                                   mw::field("aim", &Controls::aim).angle(256),
                                   mw::field("stop", &Controls::stop)});
}

}  // namespace arena
