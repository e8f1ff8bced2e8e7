// What each match costs the server in tick time and memory, and what a new one is expected to.
//
// Time is measured. Memory is estimated, since a game allocates as it likes: a match is charged what the
// process grew by during its set-up and its long ticks, and at least a usual amount for each entity.
#pragma once

#include <unordered_map>

#include "host/context.hpp"

namespace matchwood::hosting {

struct Cost {
  double time = 0;  ///< In workers.
  double bytes = 0;

  void add(const Cost& other, double times) {
    time += other.time * times;
    bytes += other.bytes * times;
  }
};

class Costs {
 public:
  explicit Costs(HostContext& context);

  // A match's life.
  void beginSetUp(MatchNumber match, const MatchType& type);
  void endSetUp(MatchNumber match, std::size_t entities);
  void noteTick(MatchNumber match, transport::Duration cost, std::size_t entities);
  void remove(MatchNumber match);
  /// Each tick.
  void update();

  /// Until it has been measured, what its type is expected to cost.
  [[nodiscard]] Cost of(MatchNumber match) const;
  [[nodiscard]] Cost expected(const MatchType& type) const;
  /// False until a match of that type has run a few ticks.
  [[nodiscard]] bool knows(const MatchType& type) const;
  /// The measured time of all matches, and the whole process's memory.
  [[nodiscard]] Cost total() const { return {totalTime_, static_cast<double>(context_.stats.memoryUsed)}; }
  /// From which the server refuses newcomers.
  [[nodiscard]] Cost capacity() const;
  /// Whether the memory that is in use, or promised to set-ups under way, leaves room for that much more.
  [[nodiscard]] bool hasMemoryFor(double bytes) const;

 private:
  /// What new matches of one type have cost.
  struct Usual {
    std::optional<double> time;
    double bytes = 0, lastGrowth = 0;
  };
  struct Meter {
    Usual* usual;
    std::optional<double> usedBeforeSetUp;
    double grown = 0;
    std::size_t entities = 0;
    std::uint64_t ticks = 0;
    transport::Duration window{};
    double time = 0;
  };

  /// Gives the change since the last reading.
  double readMemory();
  void endWindow(Meter& meter);

  HostContext& context_;
  std::unordered_map<const MatchType*, Usual> types_;
  std::unordered_map<MatchNumber, Meter> meters_;
  double totalTime_ = 0, promisedBytes_ = 0;
  Instant nextReading_;
};

}  // namespace matchwood::hosting
