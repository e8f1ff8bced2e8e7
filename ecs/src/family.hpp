// Family: what a root and all its descendants share, across threads.
#pragma once

#include <matchwood/ecs/registries.hpp>
#include <matchwood/ecs/worker_pool.hpp>

#include <unordered_map>

#include "archetypes.hpp"
#include "hand_over.hpp"
#include "scene_group.hpp"
#include "turn_gate.hpp"

namespace matchwood::ecs_detail {

/// Finds the family's scenes by uid, from any thread.
class SceneIndex {
 public:
  void add(Scene& scene);
  void remove(const Scene& scene) noexcept;
  /// Its `scene` is null when there is none.
  [[nodiscard]] SceneRef find(std::uint64_t uid) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, Scene*> scenes_;
};

struct Clock {
  Ticker::TimePoint start;
  Ticker::TimePoint deadline;
  std::uint64_t next = 0;  // in timesteps from the start
  std::uint32_t maxCatchUp = 5;
  bool started = false;
  TickerStats stats;
};

struct Family {
  Scene* root = nullptr;  // null once disposed
  std::weak_ptr<SceneGroup> rootGroup;
  double timestepMs = 0;
  std::atomic<bool> hosted{false};  // it has a Trunk

  // These lock for themselves.
  ArchetypeRegistry registry;
  SceneIndex index;
  TurnGate gate;
  HandOver handOver;
  std::mutex rootChildrenMutex;  // a branch may list the root's children while the host adds one
  std::size_t hiddenBranches = 0;

  std::vector<Scene*> tasks;
  Clock clock;
  Callback<void(SceneTask&)> wrapper;
  Callback<void(const SceneFailure&)> failureHandler;
  std::vector<ActivitySlot> activity{1};
  std::unique_ptr<WorkerPool> pool;  // null with one worker
  Crew* hostCrew = nullptr;          // while it has a Trunk

  Ticker ticker{*this};
  Components components{*this};
  Archetypes archetypes{*this};
  QueryRegistry queries{*this};
};

}  // namespace matchwood::ecs_detail
