// The physics example. Under ASan these also show that no body leaks.
#include <matchwood/ecs/ticker.hpp>

#include "replication/rig.hpp"
#include "room.hpp"

namespace replication_test {
namespace {

GameTypes boxTypes() {
  GameTypes types;
  physics::declareBoxes(types);
  return types;
}

struct Room : Rig {
  Room() : Rig{boxTypes(), nullptr} {
    physics::buildRoom(world);
    reset();
    world.query<With<physics::Body>>().each([this](Entity entity) { boxes.push_back(entity); });
    world.onComponentRemoved<physics::Body>([this](const RemovalEvent& event, const physics::Body&) {
      fewestBodies[event.reason] = physics::bodyCount(world);
    });
  }
  ~Room() { root.dispose(); }

  std::vector<Entity> boxes;
  std::map<RemovalReason, int> fewestBodies;
};

TEST(Physics, BodiesAreReleasedForEveryRemovalReason) {
  Room room;
  ASSERT_EQ(physics::bodyCount(room.world), physics::boxCount);
  room.world.removeComponent<physics::Body>(room.boxes[0]);
  room.world.despawn(room.boxes[1]);
  room.world.reset(RemovalReason::SceneReplace);
  room.reset();
  ASSERT_EQ(physics::bodyCount(room.world), physics::boxCount);
  room.reset();
  room.root.dispose().check();
  EXPECT_EQ(room.fewestBodies, (std::map<RemovalReason, int>{{RemovalReason::ComponentRemove, 249},
                                                             {RemovalReason::Gameplay, 248},
                                                             {RemovalReason::SceneReplace, 0},
                                                             {RemovalReason::SceneUnload, 0},
                                                             {RemovalReason::WorldUnload, 0}}));
}

TEST(Physics, TumblingBoxesArriveWithinTheirStepsOverABadLink) {
  Room room;
  Peer& peer = room.join({}, {.loss = 0.2, .delay = 1, .jitter = 2});
  for (int round = 0; round < 150; ++round) {
    if (round == 140) peer.link = {};
    for (int tick = 0; tick < 4; ++tick) room.root.ticker().tick();
    room.step();
  }
  EXPECT_EQ(peer.replica.stats().desyncs + peer.replica.stats().malformed, 0U);
  for (const Entity box : room.boxes) {
    const auto& [position, q] = room.world.get<physics::Pose>(box);
    const FieldView pose = (*room.shown(peer, box))["pose"];
    EXPECT_NEAR(pose["position"]["z"].number(), position.z, 0.00501);
    const Quat shown = pose["rotation"].quaternion();
    EXPECT_NEAR(std::abs(q.x * shown.x + q.y * shown.y + q.z * shown.z + q.w * shown.w), 1, 3e-6);
  }
}

}  // namespace
}  // namespace replication_test
