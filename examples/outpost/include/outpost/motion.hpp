// The step that the server and its clients both run. web/motion.ts is its copy for the browser.
#pragma once

#include <algorithm>
#include <cmath>

#include <matchwood/replication/stage.hpp>

#include "outpost/types.hpp"

namespace outpost {

inline constexpr float walkSpeed = 5, dashSpeed = 16, jumpSpeed = 7, gravity = 20, highestStep = 0.6F;
inline constexpr int dashTicks = 12, dashRestTicks = 90;
inline constexpr float truckPull = 12, truckDrag = 1, turningRadius = 8;
inline constexpr float westBank = 116, eastBank = 140, deckHeight = 0.5F, deckReach = 4;
inline constexpr std::array<mw::Vec3, seatCount> seats{
    {{-0.5F, 0.7F, 0.8F}, {0.5F, 0.7F, 0.8F}, {-0.5F, 0.7F, -1}, {0.5F, 0.7F, -1}}};

inline float distance(mw::Vec3 from, mw::Vec3 to) { return std::hypot(to.x - from.x, to.z - from.z); }

inline float groundAt(const Terrain& terrain, mw::Vec3 at) {
  const auto cell = [](float place) { return std::clamp(static_cast<int>(place), 0, mapSize - 1); };
  return static_cast<float>(terrain.levels.at(cell(at.x), cell(at.z))) / 2;
}

/// It waits at each bank for 3 s, and crosses in 9, swinging in the current.
inline Body ferryAt(std::uint64_t tick) {
  const float seconds = static_cast<float>(tick % (24 * ticksPerSecond)) / ticksPerSecond;
  const float time = std::clamp((10.5F - std::abs(seconds - 12)) / 9, 0.0F, 1.0F);
  const float way = time * time * (3 - 2 * time);
  return {{std::lerp(westBank + 3, eastBank - 3, way), deckHeight, 128}, way * (1 - way)};
}

/// What is underfoot: the terrain, or the ferry's deck where it is now.
struct Ground {
  Ground(mw::Stage& stage, const Terrain& land) : terrain(land) {
    stage.each<const Ferry>([&](mw::Entity found, const Ferry&) { ferry = found; });
    deck = stage.poseOf(ferry);
  }

  /// The ferry, or null.
  [[nodiscard]] mw::Entity deckAt(mw::Vec3 at) const {
    if (!deck) return {};
    const mw::Vec3 local = mw::toLocal(*deck, at);
    return std::abs(local.x) < deckReach && std::abs(local.z) < deckReach ? ferry : mw::Entity{};
  }
  [[nodiscard]] float heightAt(mw::Vec3 at) const {
    const float ground = groundAt(terrain, at);
    return ground < deckHeight && deckAt(at) ? deckHeight : ground;
  }
  /// Goes that way, sliding along walls.
  void slide(mw::Vec3& at, float x, float z) const {
    for (const mw::Vec2 by : {mw::Vec2{x, 0}, mw::Vec2{0, z}}) {
      const mw::Vec3 to{std::clamp(at.x + by.x, 1.0F, mapSize - 1.0F), at.y,
                        std::clamp(at.z + by.y, 1.0F, mapSize - 1.0F)};
      if (heightAt(to) <= at.y + highestStep) at = to;
    }
  }

  const Terrain& terrain;
  mw::Entity ferry;
  std::optional<mw::Pose> deck;
};

inline void walk(const Ground& ground, mw::Vec3& at, Walker& walker, const Controls& controls, float delta) {
  walker.dash = controls.dash && walker.dash == 0 ? dashRestTicks : std::max(walker.dash - 1, 0);
  float speed = walker.dash > dashRestTicks - dashTicks ? dashSpeed : walkSpeed;
  if (at.y < deckHeight / 2) speed /= 2;  // wading
  speed /= std::max(1.0F, std::sqrt(controls.x * controls.x + controls.z * controls.z));
  ground.slide(at, controls.x * speed * delta, controls.z * speed * delta);

  const float floor = ground.heightAt(at);
  if (at.y <= floor + (walker.rise == 0 ? highestStep : 0)) {
    at.y = floor;
    walker.rise = controls.jump ? jumpSpeed : 0;
  } else {
    walker.rise -= gravity * delta;
  }
  at.y = std::max(floor, at.y + walker.rise * delta);
}

/// Each gives way by half of their overlap, unless the crate is stuck.
inline void push(const Ground& ground, mw::Vec3& walker, mw::Vec3& crate) {
  const float x = crate.x - walker.x, z = crate.z - walker.z;
  const float overlap = 1 - std::max(std::abs(x), std::abs(z));
  if (overlap <= 0 || std::abs(crate.y - walker.y) > 1) return;
  const float alongX = std::abs(x) > std::abs(z) ? std::copysign(overlap, x) : 0;
  const float alongZ = alongX == 0 ? std::copysign(overlap, z) : 0;
  const mw::Vec3 before = crate;
  ground.slide(crate, alongX / 2, alongZ / 2);
  ground.slide(walker, crate.x - before.x - alongX, crate.z - before.z - alongZ);
}

/// It stops at walls, at water and at the edge of the map.
inline void drive(const Ground& ground, Body& body, Truck& truck, const Controls& controls, float delta) {
  truck.speed += (controls.z * truckPull - truck.speed * truckDrag) * delta;
  if (controls.z == 0 && std::abs(truck.speed) < 0.5F) truck.speed = 0;
  const float way = truck.speed * delta;
  body.yaw += controls.x * way / turningRadius;
  const mw::Vec3 to{body.at.x + std::sin(body.yaw) * way, body.at.y, body.at.z + std::cos(body.yaw) * way};
  const float floor = ground.heightAt(body.at), ahead = ground.heightAt(to);
  const bool onMap = std::min(to.x, to.z) > 2 && std::max(to.x, to.z) < mapSize - 2;
  if (onMap && ahead <= floor + highestStep && (ahead > 0 || floor == 0)) {
    body.at = to;
  } else {
    truck.speed = 0;
  }
  body.at.y += std::clamp(floor - body.at.y, -4 * delta, 4 * delta);
}

inline void step(mw::Stage& stage) {
  const auto* terrain = stage.state<Terrain>();
  if (!terrain) return;  // a client's is still on its way

  stage.each<const Ferry, Body>([&](mw::Entity, const Ferry&, Body& body) { body = ferryAt(stage.tick()); });
  stage.carry();
  const Ground ground{stage, *terrain};
  stage.each<Truck, Body>([&](mw::Entity self, Truck& truck, Body& body) {
    drive(ground, body, truck, stage.input<Controls>(self), stage.delta());
    stage.attach(self, ground.deckAt(body.at));
  });
  stage.carry();
  stage.each<Walker, Body>([&](mw::Entity self, Walker& walker, Body& body) {
    if (walker.seat != 0) return;
    walk(ground, body.at, walker, walker.down ? Controls{} : stage.input<Controls>(self), stage.delta());
    stage.each<const Crate, Body>(
        [&](mw::Entity, const Crate&, Body& crate) { push(ground, body.at, crate.at); });
    stage.attach(self, ground.deckAt(body.at));
  });
  stage.each<const Crate, Body>([&](mw::Entity self, const Crate&, Body& body) {
    body.at.y = ground.heightAt(body.at);
    stage.attach(self, ground.deckAt(body.at));
  });
}

}  // namespace outpost
