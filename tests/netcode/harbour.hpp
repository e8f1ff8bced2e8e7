// A small game with a ferry, a truck and a crate. Its step is the one function for server and client.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "matchwood/replication/stage.hpp"

namespace harbour {

namespace mw = matchwood;

struct Body {
  mw::Vec3 at;
  float yaw = 0;
};
struct Walker {
  bool seated = false;
};
struct Truck {
  float speed = 0;
};
struct Ferry {};
struct Crate {};
struct Controls {
  float dx = 0, dz = 0;
  bool secret = false;
};

inline constexpr float walkSpeed = 4, truckSpeed = 15, ferrySpeed = 5;

/// Round a lake.
inline Body ferryAt(std::uint64_t tick) {
  constexpr double radius = 50;
  const double angle = std::fmod(static_cast<double>(tick) / 60 * ferrySpeed / radius, 2 * std::numbers::pi);
  return {
      {static_cast<float>(radius * (1 - std::cos(angle))), 0, static_cast<float>(radius * std::sin(angle))},
      static_cast<float>(angle)};
}

inline void drive(Body& body, Truck& truck, const Controls& controls, float delta) {
  truck.speed += std::clamp(controls.dz * truckSpeed - truck.speed, -10 * delta, 10 * delta);
  body.yaw += controls.dx * delta;
  body.at.x += std::sin(body.yaw) * truck.speed * delta;
  body.at.z += std::cos(body.yaw) * truck.speed * delta;
}

inline void walk(Body& body, const Controls& controls, float delta) {
  body.at.x += controls.dx * walkSpeed * delta;
  body.at.z += controls.dz * walkSpeed * delta;
}

inline bool isNear(const Body& one, const Body& other, float reach) {
  return std::hypot(one.at.x - other.at.x, one.at.z - other.at.z) < reach;
}

inline mw::Entity deckUnder(mw::Stage& stage, const Body& body) {
  mw::Entity deck;
  stage.each<const Ferry, const Body>([&](mw::Entity ferry, const Ferry&, const Body& hull) {
    if (isNear(body, hull, 8)) deck = ferry;
  });
  return deck;
}

inline void step(mw::Stage& stage) {
  stage.each<const Ferry, Body>([&](mw::Entity, const Ferry&, Body& body) { body = ferryAt(stage.tick()); });
  stage.each<Truck, Body>([&](mw::Entity self, Truck& truck, Body& body) {
    drive(body, truck, stage.input<Controls>(self), stage.delta());
  });
  stage.carry();
  stage.each<const Walker, Body>([&](mw::Entity self, const Walker& walker, Body& body) {
    if (walker.seated) return;
    const auto& controls = stage.input<Controls>(self);
    walk(body, controls, stage.delta());
    stage.each<const Crate, Body>([&](mw::Entity, const Crate&, Body& crate) {
      if (isNear(body, crate, 2)) walk(crate, controls, stage.delta() / 2);
    });
    stage.attach(self, deckUnder(stage, body));
  });
}

}  // namespace harbour
