// Each case on plain vectors: the floor, with no handles to keep valid and no checks.
#include <cstdint>
#include <numeric>

#include "workload.hpp"

namespace ecs_bench::on_arrays {

struct Arrays {
  std::vector<Position> positions;
  std::vector<Velocity> velocities;

  explicit Arrays(std::size_t count = 0) : positions(count), velocities(count) {}

  void fill(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      positions.emplace_back();
      velocities.emplace_back();
    }
    benchmark::DoNotOptimize(*this);
  }
  void stepAll() {
    for (std::size_t i = 0; i < positions.size(); ++i) step(positions[i], velocities[i]);
  }
};

template <std::size_t Count, std::size_t Groups>
struct Iterate {
  static constexpr std::size_t entities = Count * Groups;
  std::vector<Arrays> groups{Groups, Arrays{Count}};
  void run() {
    for (Arrays& group : groups) group.stepAll();
  }
};

struct Spawn : Arrays {
  static constexpr std::size_t entities = million;
  void run() { fill(entities); }
};

struct Filled : Arrays {
  static constexpr std::size_t entities = million;
  Filled() : Arrays{entities} {}
};

template <bool Hooked>
struct Despawn : Filled {
  void run() {
    float sum = 0;
    for (std::size_t i = 0; i < entities; ++i) {
      const std::size_t row = std::min(i, positions.size() - 1);
      if constexpr (Hooked) sum += positions[row].x;
      positions[row] = positions.back();
      velocities[row] = velocities.back();
      positions.pop_back();
      velocities.pop_back();
      benchmark::DoNotOptimize(sum);
    }
  }
};

struct AddRemove : Filled {
  std::vector<Health> healths;
  void run() {
    for (std::size_t i = 0; i < entities; ++i) benchmark::DoNotOptimize(healths.emplace_back());
    while (!healths.empty()) healths.pop_back();
  }
};

struct RandomGet : Filled {
  std::vector<std::uint32_t> rows = std::vector<std::uint32_t>(entities);
  RandomGet() {
    std::iota(rows.begin(), rows.end(), 0);
    shuffle(rows);
  }
  void run() {
    float sum = 0;
    for (const std::uint32_t row : rows) sum += positions[row].x;
    benchmark::DoNotOptimize(sum);
  }
};

struct SceneChurn {
  static constexpr std::size_t entities = thousand;
  static void run() { Arrays{}.fill(entities); }
};

BENCHMARK(repeated<Iterate<thousand, 1>>)->Name("iterate_1k/arrays");
BENCHMARK(repeated<Iterate<million, 1>>)->Name("iterate_1m/arrays");
BENCHMARK(repeated<Iterate<perArchetype, archetypes>>)->Name("iterate_fragmented/arrays");
BENCHMARK(fresh<Spawn>)->Name("spawn/arrays");
BENCHMARK(fresh<Despawn<false>>)->Name("despawn/arrays");
BENCHMARK(fresh<Despawn<true>>)->Name("despawn_hooked/arrays");
BENCHMARK(fresh<AddRemove>)->Name("add_remove/arrays");
BENCHMARK(repeated<RandomGet>)->Name("random_get/arrays");
BENCHMARK(repeated<SceneChurn>)->Name("scene_churn/arrays");
BENCHMARK(repeated<Iterate<thousand, thousand>>)->Name("tick_scenes/arrays");

}  // namespace ecs_bench::on_arrays
