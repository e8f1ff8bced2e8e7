#include <gtest/gtest.h>

#include <cmath>

#include "arena/components.hpp"
#include "e2e/support/server.hpp"

namespace e2e {
namespace {

struct ArenaPlayer : Player {
  explicit ArenaPlayer(const Server& server) : Player{{.url = server.api.url}} {
    arena::declareComponents(replica());
    arena::declareInput(*this);
    join({.match = "arena"});
    awaitPlay();
  }

  template <class Tag>
  [[nodiscard]] int count() const {
    int total = 0;
    replica().each<Tag, arena::Position>([&](const auto&...) { ++total; });
    return total;
  }

  template <class Component>
  [[nodiscard]] Component of(const Player& player) const {
    Component found{};
    replica().each<arena::Pilot>([&](const mw::ReplicaEntity& entity, const arena::Pilot& /*pilot*/) {
      if (entity.owner() == player.session().player) found = entity.get<Component>();
    });
    return found;
  }
};

TEST(Arena, APilotMovesAtTenUnitsASecondAmongDronesAndPickups) {
  const Server server;
  ArenaPlayer ann{server};
  EXPECT_EQ(ann.count<arena::Drone>(), 48);
  EXPECT_EQ(ann.count<arena::Pickup>(), 32);

  // Along x, towards the middle, so that no edge is met.
  ann.setInput(arena::Controls{.heading = ann.of<arena::Position>(ann).x < 100 ? 0 : 3.14159F, .aim = 1});
  ASSERT_TRUE(ann.playUntil([&] { return ann.of<arena::Pilot>(ann).aim > 0.9; }));
  std::vector<double> speeds;
  int mostShots = 0;
  while (speeds.size() < 40) {
    const float from = ann.of<arena::Position>(ann).x;
    const std::uint64_t tick = ann.replica().tick();
    ASSERT_TRUE(ann.playUntil([&] { return ann.replica().tick() > tick; }));
    speeds.push_back(std::abs(ann.of<arena::Position>(ann).x - from) * 60.0 /
                     static_cast<double>(ann.replica().tick() - tick));
    mostShots = std::max(mostShots, ann.count<arena::Shot>());
  }
  std::ranges::sort(speeds);
  EXPECT_NEAR(speeds[20], 10, 0.35);
  EXPECT_EQ(mostShots, 2);
}

}  // namespace
}  // namespace e2e
