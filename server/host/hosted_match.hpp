// A match as it is hosted: its simulation, its journal, its views, and the visits of its players.
//
// It is self-contained. A turn touches nothing else but the thread's scratch memory, so any thread can run it
// while the host goes on. The host calls the rest only between turns.
#pragma once

#include <mutex>

#include "host/dispatch.hpp"
#include "host/looks.hpp"
#include "host/match_journal.hpp"
#include "host/prefetcher.hpp"
#include "host/profiler.hpp"
#include "host/repair_log.hpp"
#include "host/views.hpp"
#include "matchwood/server/host.hpp"
#include "session/visit.hpp"

namespace matchwood::hosting {

/// How much of its usual work a match does.
struct Rate {
  std::uint32_t snapshotInterval = 1;
  float pace = 1;  ///< Game seconds in a real second.

  bool operator==(const Rate&) const = default;
};

struct TickWork {
  bool tookSnapshot = false;
  transport::Duration onLastSnapshot{};  ///< Spent on sending what an earlier tick put off.
};

class HostedMatch {
 public:
  /// Matches with different phases send on different ticks, which spreads the work.
  HostedMatch(const Game& game, const HostOptions& options, RepairLog& repairs, Branch& branch,
              const MatchSetup& setup, std::uint64_t phase);

  // Turns. Each runs the game's code, and throws what that throws.

  /// With a checkpoint, it goes on from that.
  void setUp(std::span<const std::uint8_t> checkpoint = {});
  /// Runs a record of its journal again, and sends nothing.
  void replay(const TickRecord& record);
  /// Adds the sessions and ids that go with it to the journal.
  std::shared_ptr<const Checkpoint> takeCheckpoint();
  /// The whole tick. A large match leaves to the next one the snapshots that it has not sent within
  /// `timeLeft`.
  TickWork tick(Instant now, transport::Duration timeLeft, Rate rate, Scratch& scratch);
  /// Applies what is left and a `Close`, and queues the last messages.
  void lastTick(EndReason reason, Scratch& scratch);

  // Between turns.

  /// Adds an event to the next tick's record.
  void note(record::Event event);
  /// The session must be connected, and the player's `Join` noted.
  void beginVisit(Visit visit);
  /// Each follows the session's loss of its link, or its getting a new one.
  void dropVisit(PlayerId player);
  void resumeVisit(PlayerId player, std::string secret, bool unnoticed);
  /// For a player whose client was with another process. `joinedAt` is 0 if its `Join` has yet to run.
  void restoreVisit(Visit visit, const notes::SessionT& note, std::uint64_t joinedAt);
  /// Once the last record has been replayed. `next` has the events that were waiting.
  void goOn(TickRecord next, bool paused);
  /// Null ends it.
  void attachJournal(std::shared_ptr<Journal> journal, std::uint64_t eventsTaken) {
    journal_.attach(std::move(journal), visits_, eventsTaken);
  }
  /// Queues the player's waiting messages, and takes its view away. Its session can go on to another visit.
  void endVisit(PlayerId player);
  /// Counts it, and logs it unless there have been many.
  void noteFailure(const HandlerFailure& failure, Instant now, Counts& counts);
  /// As `Host` has them.
  void look(PlayerId player, Look answer);
  void profile(transport::Duration duration, Answer<MatchProfile> answer);
  /// Null unless the player has joined.
  [[nodiscard]] Visit* visitOf(PlayerId player);
  /// Whether the last tick left the host anything to do.
  [[nodiscard]] bool takeNews() {
    return std::exchange(hasNews_, false) || !simulation_.outbox().requests.empty();
  }
  /// Whether the host should take a checkpoint, before the next tick.
  [[nodiscard]] bool wantsCheckpoint() const;
  [[nodiscard]] std::span<const record::Event> waitingEvents() const { return record_.events; }
  [[nodiscard]] MatchJournal& journal() { return journal_; }
  [[nodiscard]] Simulation& simulation() { return simulation_; }
  [[nodiscard]] Replicator& replicator() { return views_.replicator(); }

  // While a turn is late, on another thread.

  /// Owns its mutex unless the turn is using the connections at this moment. Until it is released the turn
  /// keeps off them, so the host may keep them alive.
  [[nodiscard]] std::unique_lock<std::mutex> tryBorrowConnections() {
    return {connections_, std::try_to_lock};
  }
  /// While they are borrowed: the match never uses its visits again.
  void forfeitConnections() { forfeited_ = true; }
  /// What the turn is running, where that is no system.
  [[nodiscard]] const char* stage() const { return stage_.load(std::memory_order_relaxed); }

 private:
  friend class Prefetcher;

  /// Runs a stage that uses the connections, and none of the game's code.
  template <class Stage>
  void withConnections(Stage stage);
  void lap(TickStage stage) {
    if (profiler_) profiler_->lap(stage);
  }
  [[nodiscard]] bool hasRoomForQuestion() const;
  void receive(Instant now, bool snapshot, Scratch& scratch);
  void step();
  void run(const TickRecord& record);
  void trim();
  void reportFailures(Instant now, Scratch& scratch);
  void announce(Rate rate);
  void beginView(Visit& visit);
  [[nodiscard]] bool takesSnapshot(bool regular, Rate rate);
  void capture();
  void showLastState();
  void deliver(Scratch& scratch);
  /// Gives whether the host should look at any of them.
  bool sendTo(std::span<Visit> visits, Instant now, bool snapshot, bool upkeep, Scratch& scratch);
  /// `began` is `now` by the options' clock, by which `putOffFrom` is too. Gives `TickWork::onLastSnapshot`.
  transport::Duration send(Instant now, Instant began, Instant putOffFrom, bool snapshot, Scratch& scratch);

  const HostOptions& options_;
  const std::uint64_t phase_;
  std::vector<Visit> visits_;  // in order of player
  TickRecord record_;          // of the next tick
  std::unique_ptr<Recorder> recorder_;
  MatchJournal journal_;
  Prefetcher prefetcher_;
  std::mutex connections_;
  std::atomic<const char*> stage_ = "";
  Instant lastUpkeep_;
  Allowance failureLines_;
  MatchState announcedState_ = MatchState::Running;
  Rate announcedRate_;
  bool forfeited_ = false;
  bool paused_ = false;  // as of the next tick
  bool owesGreetings_ = false;
  bool lacksViews_ = false;  // just restored: until a capture, a message could name no entity
  bool hasNews_ = false;
  bool owesSnapshots_ = false;
  std::unique_ptr<Dispatch> dispatch_;  // made once the match is large
  Simulation simulation_;
  Views views_;
  Looks looks_;
  std::unique_ptr<Profiler> profiler_;
};

/// Whether a client has stopped taking what it is sent.
inline bool isStalled(const Link& link, const HostOptions& options, Instant now) {
  return link.stalled(now, 2 * options.connectionTimeout);
}

}  // namespace matchwood::hosting
