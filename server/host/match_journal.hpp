// What a match's own turns add to its journal: each record before it is run, and before any packet leaves,
// what the tick gave its clients. It also says when a checkpoint is due.
#pragma once

#include "matchwood/replication/replicator.hpp"
#include "session/visit.hpp"

namespace matchwood::hosting {

class Journal;
struct Notes;

class MatchJournal {
 public:
  /// Null ends it. `eventsTaken` counts the noted events that the match has had.
  void attach(std::shared_ptr<Journal> journal, std::span<Visit> visits, std::uint64_t eventsTaken);
  [[nodiscard]] bool isAttached() const { return journal_ != nullptr; }
  void follow(Visit& visit);
  void countEvent(const record::Event& event);
  [[nodiscard]] std::uint64_t eventsTaken() const { return eventsTaken_; }
  /// The next record is in the journal already.
  void skipRecord() { skipsRecord_ = true; }

  // In a tick, with the connections.
  void addTick(const TickRecord& record, std::span<Visit> visits);
  /// After the outbox has been delivered. `world` is null unless its state is what clients are shown.
  void addShown(World* world, Replicator& replicator, std::span<Visit> visits);
  /// In place of that, in a tick without a snapshot.
  void addSessions(std::span<Visit> visits);
  /// All of the sessions and ids, which a checkpoint does not hold.
  void addAll(Replicator& replicator, std::span<Visit> visits);

  // What it would take to restore the match.
  void countStep(transport::Duration cost) {
    replayCost_ += cost;
    ++steps_;
  }
  /// After a checkpoint, or one that was refused.
  void restartCount(bool taken) {
    if (taken) replayCost_ = {};
    costAtLast_ = replayCost_;
    steps_ = 0;
    isWanted_ = false;
  }
  void wantCheckpoint() { isWanted_ = true; }
  [[nodiscard]] transport::Duration replayCost() const { return replayCost_; }
  [[nodiscard]] bool checkpointIsDue(std::uint32_t ticksPerSecond) const;

 private:
  /// Null if nothing has changed.
  std::unique_ptr<Notes> takeNotes(std::span<Visit> visits);

  std::shared_ptr<Journal> journal_;
  ChangedSessions changed_;
  std::uint64_t eventsTaken_ = 0, eventsWritten_ = 0;
  transport::Duration replayCost_{}, costAtLast_{};
  std::uint64_t steps_ = 0;
  GivenIds ids_;
  bool skipsRecord_ = false, isWanted_ = false;
};

}  // namespace matchwood::hosting
