// What each field is said to cost, against what leaving it out saves.
#include "replication/rig.hpp"

namespace replication_test {
namespace {

struct Walker {
  float x = 0, y = 0;
  int health = 0, level = 0;
  std::string motto;
  std::vector<std::uint32_t> trail;
};

GameTypes walkerWithout(const std::string& leftOut) {
  Fields<Walker> fields;
  const auto add = [&](const std::string& name, const auto& described) {
    if (name != leftOut) fields.push_back(described);
  };
  add("x", field("x", &Walker::x).range(0, 1000).step(0.01));
  add("y", field("y", &Walker::y).range(0, 1000).step(0.01));
  add("health", field("health", &Walker::health).range(0, 1000));
  add("level", field("level", &Walker::level).range(0, 99));
  add("motto", field("motto", &Walker::motto).maxBytes(40));
  add("trail", field("trail", &Walker::trail).maxItems(5000));
  GameTypes types;
  types.replicate<Walker>("walker", fields);
  return types;
}

struct Walk {
  /// The first walker's trail has that many items.
  Walk(const std::string& leftOut, std::size_t trail) : rig(walkerWithout(leftOut), nullptr) {
    Peer& peer = rig.join();
    peer.viewer->measure(&usage);
    std::mt19937 random{7};
    for (std::size_t index = 0; index < 40; ++index) {
      Walker walker{.x = 500, .y = 500, .trail = std::vector<std::uint32_t>(index == 0 ? trail : 3)};
      std::ranges::generate(walker.trail, std::ref(random));
      rig.world.spawn(walker);
    }
    for (int step = 0; step < 100; ++step) {
      rig.world.query<Walker>().each([&](Walker& walker) {
        walker.x += static_cast<float>(random() % 400) / 100 - 2;
        walker.y += static_cast<float>(random() % 20) / 100;
        walker.health = static_cast<int>(random() % 1000);
        if (random() % 40 == 0) walker.motto = std::to_string(random()) + std::to_string(random());
        if (random() % 20 == 0) walker.trail[random() % walker.trail.size()] = random();
      });
      rig.step();
    }
  }

  [[nodiscard]] double bytesOf(const std::string& name) const {
    double bits = 0;
    for (const auto& [key, cost] : usage.bits) bits += key.second && key.second->name == name ? cost : 0;
    return bits / 8;
  }

  SnapshotUsage usage;
  Rig rig;
};

TEST(Pricing, AFieldCostsWhatLeavingItOutSaves) {
  for (const std::size_t trail : {3, 4000}) {
    const Walk whole{"", trail};
    for (const char* name : {"x", "y", "health", "motto", "trail"}) {
      const auto saved = static_cast<double>(whole.usage.pageBytes - Walk{name, trail}.usage.pageBytes);
      EXPECT_NEAR(whole.bytesOf(name), saved, 0.2 * saved) << name << " beside a trail of " << trail;
    }
    EXPECT_LT(whole.bytesOf("level"), whole.bytesOf("health") / 20);
  }
}

TEST(Pricing, AFieldThatStaysAsItIsCostsLessThanABitBesideOneThatMoves) {
  Rig rig;
  SnapshotUsage usage;
  const Entity mover = rig.world.spawn(Spot{}, Serial{1});
  Peer& peer = rig.join();
  rig.step(10);
  peer.viewer->measure(&usage);
  for (int step = 0; step < 100; ++step) {
    rig.world.get<Spot>(mover).x += static_cast<float>(step % 3) + 1;
    rig.step();
  }
  const std::size_t serial = *findType(rig.types.components(), "serial");
  const double bits = usage.bits.at({serial, &rig.types.components()[serial].root.children.front()});
  EXPECT_NEAR(bits / 100, 0.2, 0.1);
}

TEST(Pricing, TheFieldsAddUpToTheirComponentAndMeasuringChangesNoByte) {
  Walk walk{"", 4000};
  double bits = 0;
  for (const auto& [key, cost] : walk.usage.bits) bits += cost;
  const std::size_t walker = *findType(walk.rig.types.components(), "walker");
  EXPECT_NEAR(bits / 8, static_cast<double>(walk.rig.replicator.bytesByComponent()[walker]), 1);
  EXPECT_EQ(walk.usage.pageBytes, walk.rig.peers[0].pageBytes);
  EXPECT_EQ(walk.usage.snapshots, 100U);

  Rig measured, plain;
  SnapshotUsage usage;
  measured.join().viewer->measure(&usage);
  plain.join();
  for (int step = 0; step < 20; ++step) {
    for (Rig* rig : {&measured, &plain}) {
      rig->world.spawn(Spot{static_cast<float>(step), 1}, Name{"new"});
      rig->world.query<Spot>().each([](Spot& spot) { spot.y += 0.5F; });
      rig->step();
    }
    EXPECT_EQ(measured.peers[0].sent.at(0).pages, plain.peers[0].sent.at(0).pages);
  }
}

}  // namespace
}  // namespace replication_test
