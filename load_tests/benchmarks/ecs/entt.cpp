// Each case on EnTT. Where it iterates, a trial picks the faster of a view and an owning group; elsewhere
// there is no group, since keeping one up only slows a registry down.
#include <ctime>
#include <entt/entity/registry.hpp>
#include <memory>

#include "workload.hpp"

namespace ecs_bench::on_entt {

entt::entity spawn(entt::registry& registry) {
  const entt::entity entity = registry.create();
  registry.emplace<Position>(entity);
  registry.emplace<Velocity>(entity);
  return entity;
}

void fill(entt::registry& registry, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) spawn(registry);
}

template <bool Grouped>
void stepAll(entt::registry& registry) {
  const auto body = [](Position& at, const Velocity& by) { step(at, by); };
  if constexpr (Grouped) {
    registry.group<Position, Velocity>().each(body);
  } else {
    registry.view<Position, const Velocity>().each(body);
  }
}

template <bool Grouped, std::size_t Count, std::size_t Registries = 1>
struct Iterate {
  static constexpr std::size_t entities = Count * Registries;
  std::vector<entt::registry> registries = std::vector<entt::registry>(Registries);

  Iterate() {
    for (entt::registry& registry : registries) fill(registry, Count);
  }
  void run() {
    for (entt::registry& registry : registries) stepAll<Grouped>(registry);
  }
};

template <bool Grouped>
struct Fragmented {
  static constexpr std::size_t entities = archetypes * perArchetype;
  entt::registry registry;

  Fragmented() {
    for (std::size_t i = 0; i < entities; ++i) {
      const entt::entity entity = spawn(registry);
      forMarkers(i / perArchetype, [&](auto marker) { registry.emplace<decltype(marker)>(entity); });
    }
  }
  void run() { stepAll<Grouped>(registry); }
};

template <class Case>
std::clock_t trial() {
  Case subject;
  subject.run();
  const std::clock_t start = std::clock();
  for (std::size_t done = 0; done < 20 * million; done += Case::entities) subject.run();
  return std::clock() - start;
}

template <class View, class Group>
void fasterOf(benchmark::State& state) {
  static const bool grouped = trial<Group>() < trial<View>();
  state.SetLabel(grouped ? "group" : "view");
  grouped ? repeated<Group>(state) : repeated<View>(state);
}

template <std::size_t Count, std::size_t Registries>
void iterate(benchmark::State& state) {
  fasterOf<Iterate<false, Count, Registries>, Iterate<true, Count, Registries>>(state);
}

struct Spawn {
  static constexpr std::size_t entities = million;
  entt::registry registry;
  void run() { fill(registry, entities); }
};

struct Filled {
  static constexpr std::size_t entities = million;
  entt::registry registry;
  std::vector<entt::entity> handles;

  Filled() {
    for (std::size_t i = 0; i < entities; ++i) handles.push_back(spawn(registry));
  }
};

struct Despawn : Filled {
  void run() {
    for (const entt::entity entity : handles) registry.destroy(entity);
  }
};

struct DespawnHooked : Despawn {
  float sum = 0;
  DespawnHooked() { registry.on_destroy<Position>().connect<&DespawnHooked::hook>(*this); }
  void hook(entt::registry& from, entt::entity entity) { sum += from.get<Position>(entity).x; }
};

struct AddRemove : Filled {
  void run() {
    for (const entt::entity entity : handles) registry.emplace<Health>(entity);
    for (const entt::entity entity : handles) registry.remove<Health>(entity);
  }
};

struct RandomGet : Filled {
  RandomGet() { shuffle(handles); }
  void run() {
    float sum = 0;
    for (const entt::entity entity : handles) sum += registry.get<Position>(entity).x;
    benchmark::DoNotOptimize(sum);
  }
};

struct SceneChurn {
  static constexpr std::size_t entities = thousand;
  static void run() {
    entt::registry registry;
    fill(registry, entities);
  }
};

template <std::size_t Count>
void memory(benchmark::State& state) {
  weigh(state, [] {
    auto registry = std::make_unique<entt::registry>();
    fill(*registry, Count);
    return registry;
  });
}

BENCHMARK(iterate<thousand, 1>)->Name("iterate_1k/entt");
BENCHMARK(iterate<million, 1>)->Name("iterate_1m/entt");
BENCHMARK(fasterOf<Fragmented<false>, Fragmented<true>>)->Name("iterate_fragmented/entt");
BENCHMARK(fresh<Spawn>)->Name("spawn/entt");
BENCHMARK(fresh<Despawn>)->Name("despawn/entt");
BENCHMARK(fresh<DespawnHooked>)->Name("despawn_hooked/entt");
BENCHMARK(fresh<AddRemove>)->Name("add_remove/entt");
BENCHMARK(repeated<RandomGet>)->Name("random_get/entt");
BENCHMARK(repeated<SceneChurn>)->Name("scene_churn/entt");
BENCHMARK(iterate<thousand, thousand>)->Name("tick_scenes/entt");
BENCHMARK(memory<0>)->Name("memory_empty/entt")->Iterations(1);
BENCHMARK(memory<thousand>)->Name("memory_1k/entt")->Iterations(1);

}  // namespace ecs_bench::on_entt
