// What the subjects of ecs-bench share. A case is a class: its constructor sets up, and `run` is timed.
#pragma once

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <random>
#include <utility>
#include <vector>

namespace ecs_bench {

struct Position {
  float x = 0, y = 0;
};
struct Velocity {
  float x = 1, y = 2;
};
struct Health {
  float now = 1, most = 1;
};
template <std::size_t Bit>
struct Marker {};

constexpr std::size_t thousand = 1'000;
constexpr std::size_t million = 1'000'000;
constexpr std::size_t markerBits = 10;
constexpr std::size_t archetypes = 1 << markerBits;
constexpr std::size_t perArchetype = 100;

inline void step(Position& at, const Velocity& by) {
  at.x += by.x;
  at.y += by.y;
}

/// Calls `add(Marker<Bit>{})` for each bit that is set in `archetype`.
template <class F>
void forMarkers(std::size_t archetype, F add) {
  [&]<std::size_t... Bit>(std::index_sequence<Bit...>) {
    (((archetype >> Bit & 1U) != 0 ? add(Marker<Bit>{}) : void()), ...);
  }(std::make_index_sequence<markerBits>{});
}

template <class T>
void shuffle(std::vector<T>& handles) {
  std::shuffle(handles.begin(), handles.end(), std::mt19937{1});
}

inline void countEntities(benchmark::State& state, std::size_t entities) {
  using benchmark::Counter;
  state.counters["per_entity"] =
      Counter(static_cast<double>(entities), Counter::kIsIterationInvariantRate | Counter::kInvert);
}

/// Times `run` again and again on one set-up.
template <class Case>
void repeated(benchmark::State& state) {
  Case subject;
  if (std::getenv("ECS_BENCH_COLD") == nullptr) subject.run();
  for (auto _ : state) {
    subject.run();
    benchmark::ClobberMemory();
  }
  countEntities(state, Case::entities);
}

/// Times `run` on a fresh set-up each time.
template <class Case>
void fresh(benchmark::State& state) {
  std::optional<Case> subject;
  for (auto _ : state) {
    state.PauseTiming();
    subject.emplace();
    state.ResumeTiming();
    subject->run();
    benchmark::ClobberMemory();
  }
  countEntities(state, Case::entities);
}

/// Reports the heap bytes that each result of `make` holds, with the allocator's overhead.
template <class F>
void weigh(benchmark::State& state, F make) {
  const auto inUse = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  for (auto _ : state) {
    std::vector<decltype(make())> kept;
    kept.reserve(thousand);
    const double before = inUse();
    for (std::size_t i = 0; i < thousand; ++i) kept.push_back(make());
    state.counters["bytes"] = (inUse() - before) / thousand;
  }
}

}  // namespace ecs_bench
