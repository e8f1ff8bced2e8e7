// Each case on Matchwood's public API.
#include <matchwood/ecs/ecs.hpp>

#include "workload.hpp"

namespace ecs_bench::on_matchwood {

using matchwood::Entity;
using matchwood::World;

void fill(World& world, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) world.spawn(Position{}, Velocity{});
}

void stepAll(matchwood::Query<Position, const Velocity> movers) {
  movers.each([](Position& at, const Velocity& by) { step(at, by); });
}

template <std::size_t Count>
struct Filled {
  static constexpr std::size_t entities = Count;
  World world;
  std::vector<Entity> handles;

  Filled() {
    for (std::size_t i = 0; i < Count; ++i) handles.push_back(world.spawn(Position{}, Velocity{}));
  }
};

template <std::size_t Count>
struct Iterate : Filled<Count> {
  void run() { stepAll(this->world.template query<Position, const Velocity>()); }
};

struct Fragmented {
  static constexpr std::size_t entities = archetypes * perArchetype;
  World world;

  Fragmented() {
    for (std::size_t i = 0; i < entities; ++i) {
      const Entity entity = world.spawn(Position{}, Velocity{});
      forMarkers(i / perArchetype, [&](auto marker) { world.addComponent(entity, marker); });
    }
  }
  void run() { stepAll(world.query<Position, const Velocity>()); }
};

struct Spawn {
  static constexpr std::size_t entities = million;
  World world;
  void run() { fill(world, entities); }
};

struct Despawn : Filled<million> {
  void run() {
    for (const Entity entity : handles) world.despawn(entity);
  }
};

struct DespawnHooked : Despawn {
  float sum = 0;
  DespawnHooked() {
    world.onComponentRemoved<Position>(
        [this](const matchwood::RemovalEvent&, const Position& at) { sum += at.x; });
  }
};

struct AddRemove : Filled<million> {
  void run() {
    for (const Entity entity : handles) world.addComponent(entity, Health{});
    for (const Entity entity : handles) world.removeComponent<Health>(entity);
  }
};

struct RandomGet : Filled<million> {
  RandomGet() { shuffle(handles); }
  void run() {
    float sum = 0;
    for (const Entity entity : handles) sum += world.get<Position>(entity).x;
    benchmark::DoNotOptimize(sum);
  }
};

template <std::size_t Siblings>
struct SceneChurn {
  static constexpr std::size_t entities = thousand;
  World root;

  SceneChurn() {
    root.mount();
    for (std::size_t i = 0; i < Siblings; ++i) {
      const auto sibling = root.createScene(std::to_string(i));
      sibling->mount();
      fill(*sibling, 10);
    }
  }
  void run() {
    const auto scene = root.createScene("match");
    scene->mount();
    fill(*scene, entities);
    scene->dispose();
  }
};

template <std::size_t Siblings>
void unloadAmong(benchmark::State& state) {
  SceneChurn<Siblings> family;
  const auto scene = family.root.createScene("match");
  scene->onEntityDespawn([](const matchwood::RemovalEvent& event) { benchmark::DoNotOptimize(event); });
  for (auto _ : state) {
    state.PauseTiming();
    scene->mount();
    fill(*scene, thousand);
    state.ResumeTiming();
    scene->unmount();
  }
  countEntities(state, thousand);
}

struct TickScenes {
  static constexpr std::size_t entities = thousand * thousand;
  World root;

  TickScenes() {
    root.mount();
    for (std::size_t i = 0; i < thousand; ++i) {
      const auto scene = root.inherit();
      scene->registerSystem(stepAll);
      scene->mount();
      fill(*scene, thousand);
    }
  }
  void run() { root.ticker().tick(); }
};

template <std::size_t Count>
void memory(benchmark::State& state) {
  World root;
  root.mount();
  weigh(state, [&] {
    auto scene = root.createScene("match-" + std::to_string(root.scenes().size()));
    scene->mount();
    fill(*scene, Count);
    return scene;
  });
}

BENCHMARK(repeated<Iterate<thousand>>)->Name("iterate_1k/matchwood");
BENCHMARK(repeated<Iterate<million>>)->Name("iterate_1m/matchwood");
BENCHMARK(repeated<Fragmented>)->Name("iterate_fragmented/matchwood");
BENCHMARK(fresh<Spawn>)->Name("spawn/matchwood");
BENCHMARK(fresh<Despawn>)->Name("despawn/matchwood");
BENCHMARK(fresh<DespawnHooked>)->Name("despawn_hooked/matchwood");
BENCHMARK(fresh<AddRemove>)->Name("add_remove/matchwood");
BENCHMARK(repeated<RandomGet>)->Name("random_get/matchwood");
BENCHMARK(repeated<SceneChurn<0>>)->Name("scene_churn/matchwood");
BENCHMARK(repeated<TickScenes>)->Name("tick_scenes/matchwood");
BENCHMARK(unloadAmong<10>)->Name("unload_among_10/matchwood");
BENCHMARK(unloadAmong<10'000>)->Name("unload_among_10k/matchwood");
BENCHMARK(memory<0>)->Name("memory_empty/matchwood")->Iterations(1);
BENCHMARK(memory<thousand>)->Name("memory_1k/matchwood")->Iterations(1);

}  // namespace ecs_bench::on_matchwood
