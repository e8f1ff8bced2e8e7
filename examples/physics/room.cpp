#include "room.hpp"

#include <btBulletDynamicsCommon.h>

#include <deque>

namespace physics {
namespace {

constexpr float maxSpeed = 5;
constexpr float maxSpin = 1;

/// Bullet's world for one match. As a resource, it outlives the removal hooks of the match's teardown.
class Space {
 public:
  Space() {
    dynamics_.setGravity({0, 0, 0});
    for (int wall = 0; wall < 6; ++wall) {
      btVector3 inward{0, 0, 0};
      inward[wall / 2] = wall % 2 == 0 ? 1 : -1;
      btRigidBody& body = walls_.emplace_back(0, nullptr, &wallShapes_.emplace_back(inward, -roomSize / 2));
      body.setRestitution(1);
      dynamics_.addRigidBody(&body);
    }
  }

  btRigidBody* addBox(const btVector3& position, const btVector3& velocity, const btVector3& spin) {
    btVector3 inertia;
    boxShape_.calculateLocalInertia(1, inertia);
    auto* box = new btRigidBody{1, nullptr, &boxShape_, inertia};
    box->setCenterOfMassTransform(btTransform{btQuaternion::getIdentity(), position});
    box->setLinearVelocity(velocity);
    box->setAngularVelocity(spin);
    box->setRestitution(1);  // so that the room never comes to rest
    box->setActivationState(DISABLE_DEACTIVATION);
    dynamics_.addRigidBody(box);
    return box;
  }

  void release(btRigidBody* box) {
    dynamics_.removeRigidBody(box);
    delete box;
  }

  void step(double seconds) { dynamics_.stepSimulation(static_cast<btScalar>(seconds), 0); }
  [[nodiscard]] int boxes() const {
    return dynamics_.getNumCollisionObjects() - static_cast<int>(walls_.size());
  }

 private:
  btBoxShape boxShape_{{0.5, 0.5, 0.5}};
  std::deque<btStaticPlaneShape> wallShapes_;
  std::deque<btRigidBody> walls_;
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btSequentialImpulseConstraintSolver solver_;
  btDiscreteDynamicsWorld dynamics_{&dispatcher_, &broadphase_, &solver_, &configuration_};
};

btVector3 inCube(mw::Random& random, float halfSide) {
  const auto along = [&] { return static_cast<btScalar>(random.uniform(-halfSide, halfSide)); };
  return {along(), along(), along()};
}

btVector3 inBall(mw::Random& random, float radius) {
  for (;;) {
    const btVector3 point = inCube(random, radius);
    if (point.length() <= radius) return point;
  }
}

void spawnBoxes(mw::World& world, Space& space) {
  for (int box = 0; box < boxCount; ++box) {
    const btVector3 position = inCube(world.random(), roomSize / 2 - 1);
    const btVector3 velocity = inBall(world.random(), maxSpeed);
    world.spawn(Pose{}, Body{space.addBox(position, velocity, inBall(world.random(), maxSpin))});
  }
}

void simulate(Space& space, const mw::Time& time, mw::Query<Pose, const Body> boxes) {
  space.step(time.deltaMs / 1000);
  boxes.each([](Pose& pose, const Body& body) {
    const btVector3& at = body.rigid->getCenterOfMassPosition();
    const btQuaternion turn = body.rigid->getOrientation();
    pose = {{at.x(), at.y(), at.z()}, {turn.x(), turn.y(), turn.z(), turn.w()}};
  });
}

}  // namespace

void declareBoxes(mw::GameTypes& types) {
  types.replicate<Pose>("pose",
                        {mw::field("position", &Pose::position).range(-roomSize / 2, roomSize / 2).step(0.01),
                         mw::field("rotation", &Pose::rotation).step(0.001)});
}

void buildRoom(mw::World& world) {
  world.bindResource<Space>();
  // One hook covers every way that a body can go: removal, despawn, scene replacement and either unload.
  world.onComponentRemoved<Body>([&space = world.get<Space>()](const mw::RemovalEvent&, const Body& body) {
    space.release(body.rigid);
  });
  world.registerSystem(mw::Schedule::Startup, "spawn boxes", spawnBoxes);
  world.registerSystem("simulate", simulate);
}

int bodyCount(mw::World& world) { return world.get<Space>().boxes(); }

}  // namespace physics
