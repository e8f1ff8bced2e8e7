// Boxes that drift and collide in a closed room, simulated by Bullet. Each match has its own physics world.
#pragma once

#include <matchwood/protocol/vectors.hpp>
#include <matchwood/replication/game_types.hpp>

class btRigidBody;

namespace physics {

namespace mw = matchwood;

inline constexpr int boxCount = 250;
inline constexpr float roomSize = 60;

/// What clients see of a box.
struct Pose {
  mw::Vec3 position;
  mw::Quat rotation;
};

/// A box's body in the physics world. A removal hook releases it.
struct Body {
  btRigidBody* rigid = nullptr;
};

void declareBoxes(mw::GameTypes& types);

/// Gives a scene its physics world, its systems, and `boxCount` boxes at each start.
void buildRoom(mw::World& world);

/// The boxes that the scene's physics world holds.
int bodyCount(mw::World& world);

}  // namespace physics
