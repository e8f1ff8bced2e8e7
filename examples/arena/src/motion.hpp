// How pilots and drones move, on a square field of any size. `At` is a position with x and y.
#pragma once

#include <algorithm>
#include <cmath>

#include "arena/game.hpp"

namespace arena {

// Speeds are in units a second.
inline constexpr float pilotSpeed = 10;
inline constexpr float droneSpeed = 6;
inline constexpr float droneAgility = 2;
inline constexpr float droneReach = 3;

struct Wander {
  mw::Vec2 target;
  mw::Vec2 velocity;
};

/// On the pilot of a player who has dropped.
struct Away {};

inline mw::Vec2 along(float angle, float speed) { return {std::cos(angle) * speed, std::sin(angle) * speed}; }

float squaredDistance(const auto& from, const auto& to) {
  return (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y);
}

/// Marks the pilots of dropped players as `Away`.
inline void parkDroppedPilots(mw::Match& match) {
  mw::World& world = match.world();
  match.onDrop([&world](mw::Player& player) { world.addComponent<Away>(player.entity()); });
  match.onResume([&world](mw::Player& player) { world.removeComponent<Away>(player.entity()); });
}

template <class At, int Size>
struct Motion {
  template <class Point = At>
  static Point anywhere(mw::Random& random) {
    return {static_cast<float>(random.uniform(0, Size)), static_cast<float>(random.uniform(0, Size))};
  }

  static void advance(At& at, mw::Vec2 velocity, float seconds) {
    at.x = std::clamp<float>(at.x + velocity.x * seconds, 0, Size);
    at.y = std::clamp<float>(at.y + velocity.y * seconds, 0, Size);
  }

  /// Through a World, or through its Commands.
  static void spawnDrone(auto& spawner, mw::Random& random) {
    const At at = anywhere(random);  // apart, since arguments are evaluated in no fixed order
    spawner.spawn(at, Drone{}, Wander{anywhere<mw::Vec2>(random)});
  }

  static void movePilots(mw::Query<At, Pilot, const Controls, mw::Without<Away>> pilots,
                         const mw::Time& time) {
    pilots.each([&](At& at, Pilot& pilot, const Controls& controls) {
      pilot.aim = controls.aim;
      if (!controls.stop) advance(at, along(controls.heading, pilotSpeed), time.delta);
    });
  }

  static void steerDrones(mw::Query<At, Wander> drones, mw::Random& random, const mw::Time& time) {
    drones.each([&](At& at, Wander& wander) {
      const float distance = std::sqrt(squaredDistance(at, wander.target));
      if (distance < droneReach) {
        wander.target = anywhere<mw::Vec2>(random);
        return;
      }
      const float turn = droneAgility * time.delta;
      wander.velocity.x += ((wander.target.x - at.x) / distance * droneSpeed - wander.velocity.x) * turn;
      wander.velocity.y += ((wander.target.y - at.y) / distance * droneSpeed - wander.velocity.y) * turn;
      advance(at, wander.velocity, time.delta);
    });
  }
};

}  // namespace arena
