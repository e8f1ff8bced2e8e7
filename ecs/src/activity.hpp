// What each worker is running, kept where a signal handler or a watchdog can read it. Names are copied in
// rather than pointed to, since their scene may be freed while a watchdog reads.
#pragma once

#include <matchwood/ecs/ticker.hpp>

#include <array>
#include <atomic>
#include <string_view>

namespace matchwood::ecs_detail {

constexpr std::size_t nameWords = sizeof(Activity::scene) / sizeof(std::uint64_t);
using PackedName = std::array<std::uint64_t, nameWords>;

PackedName packName(std::string_view name);

class SharedName {
 public:
  void set(const PackedName& name) {
    for (std::size_t i = 0; i < nameWords; ++i) words_[i].store(name[i], std::memory_order_relaxed);
  }
  void clear() { words_[0].store(0, std::memory_order_relaxed); }
  void copyTo(char* text) const noexcept;

 private:
  std::array<std::atomic<std::uint64_t>, nameWords> words_{};
};

/// Written by one thread only.
struct alignas(64) ActivitySlot {
  SharedName scene;
  SharedName system;
  std::atomic<std::uint64_t> tick{0};
  std::atomic<std::uint64_t> tasks{0};

  [[nodiscard]] Activity read() const noexcept;
};

struct ThreadState {
  ActivitySlot* activity = nullptr;
  const PackedName* sceneName = nullptr;
  Scene* task = nullptr;  // whom this thread acts for: see access.hpp
  bool inChildSystem = false;
  const Scene* loop = nullptr;  // the scene whose parallel loop it is in
};

// Initial-exec makes reading it one instruction, and safe in a signal handler.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState thisThread;

/// Names a scene as this thread's activity, for as long as it lives.
class ActivityScope {
 public:
  ActivityScope(ActivitySlot& slot, const PackedName& scene, std::uint64_t tick, Scene* task)
      : slot_{slot}, outer_{thisThread} {
    slot.scene.set(scene);
    slot.tick.store(tick, std::memory_order_relaxed);
    slot.tasks.store(slot.tasks.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    thisThread = {&slot, &scene, task, false};
  }
  ActivityScope(const ActivityScope&) = delete;
  ActivityScope& operator=(const ActivityScope&) = delete;
  ~ActivityScope() {
    if (outer_.activity == &slot_) {
      slot_.scene.set(*outer_.sceneName);
    } else {
      slot_.scene.clear();
    }
    thisThread = outer_;
  }

 private:
  ActivitySlot& slot_;
  ThreadState outer_;
};

}  // namespace matchwood::ecs_detail
