// What the server and the clients of a duel share: its types, its map, and the step that both sides run.
//
// The step uses only arithmetic that IEEE 754 defines exactly, so every platform predicts the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <matchwood/protocol/field.hpp>
#include <matchwood/protocol/vectors.hpp>

namespace arena::duel {

namespace mw = matchwood;

// Speeds are in units a second, and times in ticks of 1/60 s.
inline constexpr float fieldSize = 40;
inline constexpr float bodyRadius = 0.5F;
inline constexpr float runSpeed = 8;
inline constexpr float maxPush = 30;
inline constexpr float pushKept = 0.875F;  ///< Each tick.
inline constexpr float leastPush = 0.125F;
inline constexpr float boltSpeed = 18;
inline constexpr int beamReloadTicks = 20;
inline constexpr int boltReloadTicks = 60;
inline constexpr int fullHealth = 100;
inline constexpr int winsNeeded = 3;

struct Wall {
  float left, top, right, bottom;
};
inline constexpr std::array<Wall, 4> walls{
    {{18, 8, 22, 15}, {18, 25, 22, 32}, {10, 17, 12, 23}, {28, 17, 30, 23}}};

/// Where a fighter is. Predicted.
struct Body {
  float x = 0, y = 0;
};

/// The rest of what the step reads and writes. Predicted.
struct Motion {
  float pushX = 0, pushY = 0;  ///< Knockback.
  int beamReload = 0, boltReload = 0;
  std::uint8_t bolts = 0;  ///< Counts those launched.
  std::uint8_t life = 0;   ///< Counts respawns, which are teleports.
};

struct Fighter {
  float aim = 0;
  int health = fullHealth;
  int wins = 0;
};

/// A slow projectile, which its owner shows before the server has spawned it.
struct Bolt {
  float x = 0, y = 0;
  std::uint8_t serial = 0;  ///< `Motion::bolts` after its launch.
};

enum class Phase : std::uint8_t { WarmUp, Countdown, Fight, RoundOver, GameOver };

/// Match-wide. Weapons always knock back, and do damage only in a fight.
struct Round {
  Phase phase = Phase::WarmUp;
  int number = 0;
  int secondsLeft = 0;
  mw::PlayerId winner = mw::PlayerId::None;
};

/// A message: a hitscan shot, as the server judged it.
struct Beam {
  mw::PlayerId shooter = mw::PlayerId::None;
  mw::Vec2 from, to;
  bool hit = false;
};

struct Controls {
  float moveX = 0, moveY = 0;
  float aim = 0;  ///< In radians.
  bool fire = false, launch = false;
};

/// What a step set off.
struct Actions {
  bool fired = false, launched = false;
};

/// Whether a square of that half-width overlaps a wall.
inline bool touches(const Wall& wall, float x, float y, float radius) {
  return x > wall.left - radius && x < wall.right + radius && y > wall.top - radius &&
         y < wall.bottom + radius;
}

/// One axis at a time, so that a fighter slides along walls.
inline void slide(Body& body, float dx, float dy) {
  body.x = std::clamp(body.x + dx, bodyRadius, fieldSize - bodyRadius);
  for (const Wall& wall : walls) {
    if (touches(wall, body.x, body.y, bodyRadius))
      body.x = dx > 0 ? wall.left - bodyRadius : wall.right + bodyRadius;
  }
  body.y = std::clamp(body.y + dy, bodyRadius, fieldSize - bodyRadius);
  for (const Wall& wall : walls) {
    if (touches(wall, body.x, body.y, bodyRadius))
      body.y = dy > 0 ? wall.top - bodyRadius : wall.bottom + bodyRadius;
  }
}

/// Counts a reload down, and says whether the weapon goes off.
inline bool trigger(int& reload, bool pulled, int reloadTicks) {
  if (reload > 0) --reload;
  if (reload > 0 || !pulled) return false;
  reload = reloadTicks;
  return true;
}

/// One tick of one fighter, on the server and on its own client.
inline Actions step(Body& body, Motion& motion, const Controls& controls, float delta) {
  const float length = std::sqrt(controls.moveX * controls.moveX + controls.moveY * controls.moveY);
  const float speed = runSpeed / std::max(length, 1.0F);
  slide(body, (controls.moveX * speed + motion.pushX) * delta,
        (controls.moveY * speed + motion.pushY) * delta);
  for (float* push : {&motion.pushX, &motion.pushY})
    *push = std::abs(*push) < leastPush ? 0 : *push * pushKept;

  const Actions actions{trigger(motion.beamReload, controls.fire, beamReloadTicks),
                        trigger(motion.boltReload, controls.launch, boltReloadTicks)};
  if (actions.launched) ++motion.bolts;
  return actions;
}

/// Declares the components to a server's Game or to a client's Replica.
template <class Target>
void declareComponents(Target& target) {
  using mw::field;
  target.template replicate<Body>("body", {field("x", &Body::x).range(0, fieldSize).step(0.01),
                                           field("y", &Body::y).range(0, fieldSize).step(0.01)});
  target.template replicate<Motion>("motion",
                                    {field("push_x", &Motion::pushX).range(-maxPush, maxPush).step(0.1),
                                     field("push_y", &Motion::pushY).range(-maxPush, maxPush).step(0.1),
                                     field("beam_reload", &Motion::beamReload).range(0, beamReloadTicks),
                                     field("bolt_reload", &Motion::boltReload).range(0, boltReloadTicks),
                                     field("bolts", &Motion::bolts), field("life", &Motion::life)});
  target.template replicate<Fighter>("fighter", {field("aim", &Fighter::aim).angle(256),
                                                 field("health", &Fighter::health).range(0, fullHealth),
                                                 field("wins", &Fighter::wins).range(0, winsNeeded)});
  target.template replicate<Bolt>(
      "bolt", {field("x", &Bolt::x).range(0, fieldSize).step(0.01),
               field("y", &Bolt::y).range(0, fieldSize).step(0.01), field("serial", &Bolt::serial)});
}

inline mw::Fields<Round> roundFields() {
  return {
      mw::field("phase", &Round::phase).labels({"warm_up", "countdown", "fight", "round_over", "game_over"}),
      mw::field("number", &Round::number), mw::field("seconds_left", &Round::secondsLeft).range(0, 255),
      mw::field("winner", &Round::winner)};
}

inline mw::Fields<Beam> beamFields() {
  return {mw::field("shooter", &Beam::shooter), mw::field("from", &Beam::from).range(0, fieldSize).step(0.01),
          mw::field("to", &Beam::to).range(0, fieldSize).step(0.01), mw::field("hit", &Beam::hit)};
}

/// Declares the input to a Game or to a Client.
template <class Target>
void declareInput(Target& target) {
  target.template input<Controls>(
      "duel", {mw::field("move_x", &Controls::moveX).range(-1, 1).step(1.0 / 64),
               mw::field("move_y", &Controls::moveY).range(-1, 1).step(1.0 / 64),
               mw::field("aim", &Controls::aim).angle(), mw::field("fire", &Controls::fire),
               mw::field("launch", &Controls::launch)});
}

}  // namespace arena::duel
