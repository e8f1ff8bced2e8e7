// Which job may run next, and which have waited or run too long. It knows no thread and no clock.
//
// Each match has a lane, whose steps are taken in order:
//
//   lobby:  [job] [job: save] [ann departed]
//                                   | her handover is finished
//   duel:                     [ann arrived] [job: load] [job]
//
// A lane runs one job at a time, so one that hangs holds one thread, and only its own lane stands still.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "host/handovers.hpp"
#include "match/outbox.hpp"
#include "matchwood/server/host_stats.hpp"

namespace matchwood::hosting {

struct QueuedJob : request::Job {
  std::uint64_t tick;  ///< In which its match started it.
  bool isSave;         ///< A leave or a close started it, so the game cannot start it again.
};

/// What the host has to pass on. Any part may be missing.
struct JobNews {
  std::string matchId;
  std::string error;  ///< For the log.
  std::optional<Count> count;
  std::optional<record::JobDone> done;
  std::optional<bool> hangs;          ///< Whether the match's jobs stand still from now on.
  PlayerId barred = PlayerId::None;   ///< Must leave before the match hears of any later job.
  Callback<std::string()> discarded;  ///< So that the game's destructors run outside the queue.
};

class JobQueue {
 public:
  using Duration = transport::Duration;
  struct Started {
    std::string matchId;
    std::uint64_t tick;
    Callback<std::string()> work;
  };

  /// A `timeout` of zero waits for ever.
  explicit JobQueue(Duration timeout);

  // From the host, as it seats and unseats.
  void noteJoin(const Handovers::Stay& stay, const std::string& userId) { handovers_.noteJoin(stay, userId); }
  void noteLeave(const Handovers::Stay& stay, const std::string& userId) {
    handovers_.noteLeave(stay, userId, now_ + timeout_);
  }

  /// As `Handovers` has them.
  void noteEarlierJoin(const Handovers::Stay& stay, const std::string& userId) {
    handovers_.noteEarlierJoin(stay, userId);
  }
  [[nodiscard]] auto saversOf(const std::string& matchId) const { return handovers_.saversOf(matchId); }

  // From a match, in its order.
  void add(const std::string& matchId, QueuedJob job);
  void add(const std::string& matchId, request::Arrived arrived);
  void add(const std::string& matchId, request::Departed departed);
  /// It will add nothing more.
  void close(const std::string& matchId);

  /// Needs `ready() > 0`.
  Started start();
  void finish(const std::string& matchId, JobResult result);
  /// Lets time pass, and acts on the deadlines.
  void pass(Duration time);
  /// From now on, the remaining jobs are given up once none has finished for the timeout.
  void beginStop();
  std::vector<JobNews> takeNews() { return std::exchange(news_, {}); }

  [[nodiscard]] std::size_t ready() const { return ready_.size(); }
  [[nodiscard]] std::size_t running() const { return running_.size(); }
  [[nodiscard]] std::size_t runningFor(Duration time) const;
  [[nodiscard]] std::size_t hung() const { return runningFor(timeout_); }
  /// The jobs that wait or run.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size(const std::string& matchId) const;
  /// Those that have hung, or wait behind one that has.
  [[nodiscard]] std::size_t stuck() const;
  [[nodiscard]] bool hasNews() const { return !news_.empty(); }
  /// False if no job is left, or none that can be expected to finish.
  [[nodiscard]] bool isWorthWaitingFor() const;

 private:
  struct Arrival {
    PlayerId player;
    Handovers::List awaited;
  };
  struct Departure {
    PlayerId player;
    std::shared_ptr<Handover> handover;
  };
  using Step = std::variant<QueuedJob, Arrival, Departure>;

  struct Lane {
    /// Unless it is `Open`, its first step is what it is ready for, runs, or waits at.
    enum class State : std::uint8_t { Open, Ready, Running, Hung, AtArrival };

    std::string matchId;
    std::deque<Step> steps;
    State state = State::Open;
    Duration runningSince{};
    std::size_t jobs = 0;
    std::uint64_t failures = 0;
    /// Players whose earlier saves were overdue when they arrived.
    std::map<PlayerId, Handovers::List> unsaved;
    /// Those of them for whom the match may have tried to load. Nothing is loaded or saved for them here.
    std::set<PlayerId> barred;
  };

  Lane& laneOf(const std::string& matchId);
  /// Takes the steps that need no thread, here and in the lanes that this sets free.
  void advance(const std::string& matchId);
  /// Each is false if the lane has to stop at that step.
  bool take(Lane& lane, QueuedJob& job);
  bool take(Lane& lane, Arrival& arrival);
  bool take(Lane& lane, Departure& departure);
  void bar(Lane& lane, PlayerId player);

  void declareHung(Lane& lane);
  /// Tells the game of a job that cannot start. True if it is thereby dropped.
  bool giveUp(Lane& lane, QueuedJob& job, const char* why);
  void giveUpFrom(Lane& lane, std::size_t first, const char* why);
  void fail(Lane& lane, QueuedJob& job, const std::string& text);
  void drop(Lane& lane, QueuedJob& job, const std::string& why);

  Duration timeout_, now_{};
  Duration readySince_{};  // for which lanes have been ready, and none has been started
  Duration lastFinish_{};
  bool stopping_ = false;
  std::size_t size_ = 0;
  Handovers handovers_;
  std::unordered_map<std::string, Lane> lanes_;
  std::deque<Lane*> ready_;
  std::vector<Lane*> running_;
  std::set<std::string> atArrivals_;
  std::deque<std::string> toAdvance_;
  std::vector<JobNews> news_;
};

}  // namespace matchwood::hosting
