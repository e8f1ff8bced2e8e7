// Brings stored matches back. Each is replayed in short turns, whenever no tick is due, and the one that
// needs least goes first. Then its players get their seats, and its unfinished jobs start again.
#pragma once

#include "host/halts.hpp"
#include "host/leaves.hpp"
#include "host/remains.hpp"

namespace matchwood::hosting {

class Restorer {
 public:
  struct Parts {
    MatchTable& matches;
    Matchmaker& matchmaker;
    SeatTable& seats;
    Claims& claims;
    const Leaves& leaves;
    Jobs& jobs;
    HostJournal& journal;
    Halts& halts;
    const Cadence& ticks;
  };
  enum class Origin : std::uint8_t { Restart, Sleep, OtherServer };

  /// `rootDrew` says that the root world has drawn from its secret seed, so its matches depend on that.
  Restorer(HostContext& context, const Parts& parts, bool rootDrew)
      : context_(context), parts_(parts), rootDrew_(rootDrew) {}

  MatchSlot& add(std::shared_ptr<StoredMatch> stored, Origin origin);
  /// Called for each that cannot go on, while its slot still stands.
  std::function<void(MatchSlot& slot, const Journal* journal, bool wasFresh)> onFailure;

  // For one from another server.
  /// Answers once it has run all that has been sent.
  void catchUp(MatchNumber match, Answer<std::monostate> answer);
  [[nodiscard]] bool isComplete(MatchNumber match) const {
    return tasks_.contains(match) && tasks_.at(match).isComplete;
  }
  /// Lets it go on, once the whole has been run.
  void admit(MatchNumber match);

  /// Lets each worker run a turn before the host's other duties are seen to again.
  void allowTurns() { turnsAllowed_ = context_.options.workers; }
  [[nodiscard]] bool turnIsDue() const;
  [[nodiscard]] bool hasWork() const { return !ready_.empty(); }
  bool runTurn();
  /// Each tick.
  void update();
  [[nodiscard]] bool isArriving(MatchNumber match) const {
    const auto task = tasks_.find(match);
    return task != tasks_.end() && task->second.origin == Origin::OtherServer;
  }
  /// Whether a seat that no match has may still come back.
  [[nodiscard]] bool isRestarting() const { return restarting_ > 0; }

 private:
  struct Task {
    std::shared_ptr<StoredMatch> stored;
    Origin origin;
    Remains remains;
    transport::Duration spent{};
    Answer<std::monostate> caughtUp;
    bool isComplete = false;
    bool startsAgain = false;  // once its slot has gone
  };

  void enqueue(MatchNumber match, const Task& task);
  void forget(MatchNumber match, const Outcome<>& outcome);
  void fail(MatchSlot& slot, Task& task, const std::string& why);
  void install(MatchSlot& slot, Task& task);
  void installSeats(MatchSlot& slot, Task& task);
  void installJobs(MatchSlot& slot, Task& task);
  Seat& installSeat(MatchSlot& slot, Remains::Occupant& occupant, SeatState state);
  void finishSessions(Remains& remains, MatchState state) const;
  void startAgain(Task& task);

  HostContext& context_;
  const Parts parts_;
  const bool rootDrew_;
  std::map<MatchNumber, Task> tasks_;
  std::set<std::pair<double, MatchNumber>> ready_;  // by the seconds that they still need
  std::set<MatchNumber> awaitingRoot_;
  std::size_t turnsAllowed_ = 0, restarting_ = 0;
};

}  // namespace matchwood::hosting
