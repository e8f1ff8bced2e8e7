// A host's matches, and who has each one.
//
// Whatever runs a match's code is a turn: a tick, its set-up, an admit hook, its close. For a turn the match
// is lent to one thread, and the host is free for the others. So a match is always in one of three places:
//
//   queued --(its tick is due)--> in a turn --(nothing to tell)--> queued
//                                     `--> resting, until the host has reviewed it --> queued, or closed
//
// One that is being restored, or stands still for a move, is held: it is in none of the three between turns.
//
// What the host wants of a match that is in a turn waits for the end of that turn, and nothing else waits.
#pragma once

#include <deque>
#include <set>

#include "host/holdings.hpp"
#include "host/matchmaker.hpp"
#include "host/pacer.hpp"

namespace matchwood::hosting {

class HostJournal;

/// The host's record of one match. Only `match` and `branch` are lent.
class MatchSlot {
 public:
  MatchSlot(HostContext& context, Trunk& trunk, RepairLog& repairs, MatchNumber given, MatchSetup from,
            Instant firstTick);

  enum class Hold : std::uint8_t { None, Restoring, Frozen };

  /// Whether the host has to wait to use `match`.
  [[nodiscard]] bool inTurn() const { return turnStart_.has_value(); }
  [[nodiscard]] Instant turnStart() const { return *turnStart_; }
  /// Whether the host has given up waiting for the end of its turn.
  [[nodiscard]] bool abandoned() const { return abandoned_; }
  [[nodiscard]] bool isHeld() const { return hold_ != Hold::None; }
  [[nodiscard]] bool isRestoring() const { return hold_ == Hold::Restoring; }
  /// Whether it has jobs that wait or run.
  [[nodiscard]] bool hasJobs() const { return jobLease.use_count() > 1; }
  /// Set once it must close.
  [[nodiscard]] const std::optional<control::Ended>& verdict() const { return verdict_; }
  /// Has the host look at it after the first tick from that time on.
  void reviewAt(Instant when) { nextReview = std::min(nextReview, when); }

  const MatchNumber number;
  const MatchSetup setup;
  const MatchRules& rules;
  std::atomic<bool> disposeAsked = false;
  Branch branch;
  std::unique_ptr<HostedMatch> match;  ///< Null during the teardown.
  Pacer pacer;
  Instant lastTickEnd, lastLongTick;
  transport::Duration lastTickCost{};
  Instant nextReview = Instant::max();

  // As of its last turn.
  std::uint64_t tick = 0;
  MatchState state = MatchState::Waiting;
  bool admitsAll = false;
  std::uint32_t bots = 0;

  enum class Life : std::uint8_t { Opening, Open, HooksRun };
  Life life = Life::Opening;
  bool paused = false;                ///< By an operator.
  std::uint32_t ticksInTurn = 0;      ///< The host's, so a process that was stopped as a whole is not hung.
  std::uint32_t departures = 0;       ///< Moves and kicks under way, which its close waits for.
  std::optional<Instant> emptyUntil;  ///< While it has no seats, when it closes.
  const std::shared_ptr<void> jobLease = std::make_shared<char>();  ///< Each of its jobs has a copy.
  bool isWorld = false;                                             ///< It sleeps where another would close.
  bool inDoubt = false;  ///< Another server may have taken it over.
  bool journalIsKept = true, saidSlowToRestore = false;
  std::set<std::uint64_t> toldBefore;  ///< Commands that a restored match may give it a second time.

 private:
  friend class MatchTable;

  /// A match whose ticks have been long goes last among those due together.
  struct Entry {
    Instant due;
    bool last;
    MatchNumber number;
    MatchSlot* slot;
    auto operator<=>(const Entry&) const = default;
  };
  using Queue = std::set<Entry>;

  std::optional<Queue::iterator> queued_;
  Queue::node_type entry_;  // kept while it is out of the queue, so that a tick allocates nothing
  std::optional<Instant> turnStart_;
  const char* turnName_ = nullptr;
  bool abandoned_ = false;
  Hold hold_ = Hold::None;
  std::optional<control::Ended> verdict_;
  std::vector<Callback<void(HostedMatch*)>> changes_;
  std::vector<Callback<void()>> waiting_;
};

class MatchTable {
 public:
  MatchTable(HostContext& context, Trunk& trunk, Matchmaker& matchmaker, Costs& costs, Holdings& holdings,
             HostJournal& journal)
      : context_(context),
        trunk_(trunk),
        matchmaker_(matchmaker),
        costs_(costs),
        holdings_(holdings),
        journal_(journal) {}

  /// Lists a match whose set-up has yet to run. Its first tick is due at one of the deadlines of `ticks`.
  MatchSlot& add(MatchSetup setup, Listing listing, const Cadence& ticks, const Holders& opener);
  /// The same for one that is held until it has been restored. The caller enters it in the host's journal.
  MatchSlot& addRestoring(MatchSetup setup, Listing listing, const Cadence& ticks);
  /// Runs its set-up as a turn, as `lend` does. It must follow `add` before any other turn.
  std::exception_ptr setUp(MatchSlot& slot);
  /// From now on it ticks, at the deadlines of `ticks`.
  void open(MatchSlot& slot, const Cadence& ticks);
  /// Whoever waits for a held match is woken when it is let go.
  void hold(MatchSlot& slot, MatchSlot::Hold hold);
  void keepWhileEmpty(MatchSlot& slot, Instant until);
  void erase(MatchSlot& slot);
  /// The match's tick at that time, if it keeps up; and the other way round.
  [[nodiscard]] std::uint64_t tickAt(const MatchSlot& slot, Instant time) const;
  [[nodiscard]] Instant timeOf(const MatchSlot& slot, std::uint64_t tick) const;
  /// Each gives null when there is none. One that must close is found only by its number.
  [[nodiscard]] MatchSlot* find(MatchNumber match) const;
  [[nodiscard]] MatchSlot* withId(std::string_view id) const;
  [[nodiscard]] const std::map<MatchNumber, std::unique_ptr<MatchSlot>>& all() const { return slots_; }

  /// Runs `work` as a turn, and gives what it threw. Other threads may use the host meanwhile, so afterwards
  /// only `slot` is known to be there. The caller then has it rest, or queues it. A tick has no `name`.
  template <class Work>
  std::exception_ptr lend(MatchSlot& slot, const char* name, Work work) {
    return runTurn(slot, name, std::ref(work));
  }
  [[nodiscard]] std::span<MatchSlot* const> inTurns() const { return inTurns_; }
  /// Such as `the system "move"`.
  [[nodiscard]] static std::string describeTurn(const MatchSlot& slot);
  /// Gives up on its turn. The host must have taken its connections.
  void abandon(MatchSlot& slot);

  /// Makes a change that runs none of the game's code: now, or at the end of the match's turn. `apply` gets
  /// null if the turn is abandoned. Changes to one match keep their order.
  void change(MatchSlot& slot, Callback<void(HostedMatch*)> apply);
  /// Adds an event to the match's next record.
  void note(MatchSlot& slot, record::Event event);
  /// Unlists it, and has it close at its next review. The first verdict stands.
  void condemn(MatchSlot& slot, control::Ended notice);
  /// The same, for game code that threw.
  void condemn(MatchSlot& slot, const std::string& where, const std::exception_ptr& error);

  /// Has it unloaded with no hook, no notice and no more in its journal, since it goes on elsewhere.
  void withdraw(MatchSlot& slot);

  // Tasks, which may run turns. They are run one at a time, when the host is in the middle of nothing else.

  void post(Callback<void()> task) { tasks_.push_back(std::move(task)); }
  /// Posts it when the match's turn ends, or at `wakeWaiting`.
  static void postAfterTurn(MatchSlot& slot, Callback<void()> task) {
    slot.waiting_.push_back(std::move(task));
  }
  void wakeWaiting(MatchSlot& slot);
  /// False if there was none.
  bool runTask();

  // Queued and resting.

  void enqueue(MatchSlot& slot, Instant due, bool last);
  /// The match whose tick is due first, with that time; or null.
  [[nodiscard]] std::pair<MatchSlot*, Instant> next() const;
  /// Has it reviewed before its next tick.
  void rest(MatchSlot& slot);
  /// Oldest first.
  [[nodiscard]] std::map<MatchNumber, MatchSlot*> takeResting() { return std::exchange(resting_, {}); }

 private:
  friend class Prefetcher;

  std::exception_ptr runTurn(MatchSlot& slot, const char* name, const std::function<void()>& work);
  MatchSlot& place(MatchSetup setup, Listing& listing, const Cadence& ticks, const Holders& opener);
  void dequeue(MatchSlot& slot);
  static void applyChanges(MatchSlot& slot);

  HostContext& context_;
  Trunk& trunk_;
  Matchmaker& matchmaker_;
  Costs& costs_;
  Holdings& holdings_;
  HostJournal& journal_;
  RepairLog repairs_;
  std::uint64_t numbered_ = 0;
  std::map<MatchNumber, std::unique_ptr<MatchSlot>> slots_;
  MatchSlot::Queue queue_;
  std::vector<MatchSlot*> inTurns_;
  std::map<MatchNumber, MatchSlot*> resting_;
  std::deque<Callback<void()>> tasks_;
};

}  // namespace matchwood::hosting
