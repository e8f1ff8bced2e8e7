// A replica is given any bytes as pages. The seeds run for long enough to hold courses.
#include <cmath>

#include "game.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/replication/game_types.hpp"
#include "matchwood/replication/replica.hpp"
#include "matchwood/replication/replicator.hpp"

namespace matchwood::fuzz {
namespace {

/// Its data is the ticks since the last step, and then pages.
enum class PageStep : std::uint8_t { Snapshot, Last = Snapshot };

const GameTypes& pageTypes() {
  static const GameTypes types = [] {
    GameTypes made;
    made.replicate<Body>("body", bodyFields());
    made.replicate<Cargo>("cargo", cargoFields(), Audience::Owner);
    made.replicate<Marked>("marked");
    return made;
  }();
  return types;
}

Buffer flight(std::size_t bodies, std::uint64_t ackAge) {
  World world;
  Replicator replicator{world, pageTypes()};
  Viewer& viewer = replicator.addViewer({.player = PlayerId{1}});
  std::vector<Entity> entities{world.spawn(Body{}, Cargo{}, Owner{PlayerId{1}})};
  Buffer steps;
  for (std::uint64_t tick = 1, sequence = 0; tick <= 80; ++tick) {
    if (entities.size() < bodies)
      entities.push_back(tick % 2 == 0 ? world.spawn(Body{}) : world.spawn(Body{}, Marked{}));
    if (tick % 25 == 0) world.despawn(std::exchange(entities.back(), world.spawn(Body{})));
    float pace = 0;
    for (const Entity entity : entities) {
      pace += 0.013F;
      const float gone = pace * static_cast<float>(tick > 60 && pace > 0.02F ? 120 - tick : tick);
      world.get<Body>(entity) = {{gone, -2 * gone}, 3 * gone, {std::sin(gone), 0, 0, std::cos(gone)}};
    }
    replicator.capture(tick);
    if (sequence >= ackAge) viewer.acknowledge(sequence + 1 - ackAge);
    viewer.prepare({});
    addStep(steps, PageStep::Snapshot, plainBytes(std::uint16_t{1}), viewer.writeSnapshot(++sequence).pages);
  }
  return steps;
}

std::vector<Buffer> pageSeeds() { return {flight(2, 1), flight(5, 3), flight(30, 2)}; }

std::size_t runPages(Bytes input) {
  static const auto schema = std::make_shared<Schema>(Schema{.components = pageTypes().components()});
  Replica replica;
  expect(!replica.setSchema(schema), "the schema is accepted");
  replica.onChange([](const ReplicaEntity& entity, const ComponentInfo& component) {
    if (const auto value = entity.find(component.name()))
      expect(isValid(value->info(), value->at()), "a value fits its schema");
  });
  std::size_t shown = 0;
  replica.onSpawn([&](const ReplicaEntity&) { ++shown; });
  replica.onDespawn([&](const ReplicaEntity&, DespawnReason) { --shown; });
  EnvelopeHeader header{.epoch = 1, .flags = EnvelopeFlags::snapshot | EnvelopeFlags::first};
  eachStep<PageStep>(input, [&](PageStep /*step*/, Bytes data) {
    header.tick += take<std::uint16_t>(data);
    (void)replica.apply(header, data);
    expect(shown == replica.entities().size(), "each entity spawns and despawns once");
  });
  return replica.stats().stored;
}

}  // namespace

const Target pagesTarget{"pages", pageSeeds, runPages};

}  // namespace matchwood::fuzz
