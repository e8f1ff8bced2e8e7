// Measures one match's bytes and time. It exists only while somebody waits for a profile, so a match that
// nobody watches pays nothing.
#pragma once

#include <list>

#include "host/views.hpp"
#include "session/visit.hpp"

namespace matchwood::hosting {

class Profiler {
 public:
  /// All must outlive it.
  Profiler(const std::function<Instant()>& clock, const Simulation& simulation, Views& views,
           std::vector<Visit>& visits);
  /// Tells whoever still waits that the match has ended.
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  void add(transport::Duration duration, Answer<MatchProfile> answer);
  [[nodiscard]] std::size_t waiting() const { return windows_.size(); }

  /// Answers those who have waited long enough, and starts measuring for newcomers. False if none is left.
  bool beginTick(Instant now);
  /// The time since the last lap belongs to that stage.
  void lap(TickStage stage);
  /// The last lap, which is shared between encoding and sending.
  void endTick(bool tookSnapshot);
  /// Before a visit ends.
  void collect(Visit& visit);

 private:
  struct Window {
    transport::Duration duration;
    Answer<MatchProfile> answer;
    std::optional<Instant> start;
    std::vector<SystemTiming> systemsAtStart;
    MatchProfile profile;
  };

  /// Adds what has been measured to every window that has started.
  void collectAll();
  void finish(Window& window, Instant now);

  const std::function<Instant()>& clock_;
  const Simulation& simulation_;
  Views& views_;
  std::vector<Visit>& visits_;
  RuleMeter rules_{clock_};
  std::list<Window> windows_;
  MatchProfile uncollected_;
  Instant lastLap_;
};

}  // namespace matchwood::hosting
