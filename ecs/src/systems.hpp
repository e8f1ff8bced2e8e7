// Systems: one scene's systems, their order and their running.
#pragma once

#include <matchwood/ecs/system.hpp>

#include <set>

#include "activity.hpp"
#include "listeners.hpp"

namespace matchwood::ecs_detail {

struct SystemEntry {
  bool removed = false;
  bool startedUp = false;
  bool fromStartup = false;
  std::uint64_t resourcesSeen = 0;
  std::uint64_t runs = 0;
  PackedName packedName{};
  SystemSpec spec;
  SystemId id{};
  std::uint64_t timedRuns = 0;
  std::chrono::nanoseconds timed{0};
  std::chrono::nanoseconds longest{0};
};

class Systems {
 public:
  using Chooser = Callback<bool(const SystemEntry&)>;

  explicit Systems(Scene& scene);

  void add(SystemId id, SystemSpec spec);
  /// Takes a copy of each of its ancestors' `forEachWorld` systems.
  void inherit();
  bool unregister(const Chooser& chosen);
  /// Puts the systems in order. With `checkNames`, a constraint that names no system throws too.
  void prepare(bool checkNames);
  /// Runs the next startup system; false when none is left.
  bool runNextStartup();
  void runSchedules();
  /// Readies the systems for another startup, dropping those that the last one registered.
  void rewind();
  void forgetEvents();
  void trim();
  void clear() noexcept;

  [[nodiscard]] bool running() const { return running_; }
  /// Whether a tick of the scene would run any of the game's code.
  [[nodiscard]] bool hasWork() const;
  /// The system that is running or has just thrown, or empty.
  [[nodiscard]] std::string currentName() const;
  void forgetCurrent() { current_ = nullptr; }
  /// In the order they were registered.
  [[nodiscard]] std::span<const std::unique_ptr<SystemEntry>> entries() const { return entries_; }
  /// Those that tick.
  [[nodiscard]] std::span<SystemEntry* const> order() const { return order_; }
  /// All of them, put in order afresh. Throws on a cycle.
  [[nodiscard]] std::vector<SystemEntry*> sorted() const;
  void setTimingInterval(std::uint32_t ticks) {
    timingInterval_ = ticks;
    untilTimed_ = 0;
  }

  ListenerList beforeTick;
  ListenerList afterTick;

 private:
  void addEntry(SystemId id, SystemSpec spec);
  void addToDescendants(SystemId id, const SystemSpec& spec);
  bool remove(const Chooser& chosen);
  void removeCopies(SystemId id);
  void sweep() noexcept;
  void checkExists(const SystemSpec& spec, const std::string& name) const;
  void runSystem(SystemEntry& entry, bool timed);

  Scene& scene_;
  std::vector<SystemEntry*> order_;  // changes only between runs
  bool stale_ = false;
  bool running_ = false;
  std::uint32_t timingInterval_ = 17;  // a prime, so that work done every 2 or 30 ticks is sampled fairly
  std::uint32_t untilTimed_ = 0;
  std::uint32_t unnamed_ = 0;
  const SystemEntry* current_ = nullptr;  // stays set when it throws
  std::vector<std::unique_ptr<SystemEntry>> entries_;
  std::vector<std::pair<SystemId, SystemSpec>> forDescendants_;
  std::set<std::string, std::less<>> removedNames_;
};

}  // namespace matchwood::ecs_detail
