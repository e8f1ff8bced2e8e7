// Moments at which a match owes nothing and is owed nothing. Its checkpoints are taken at those, and it is
// frozen at one to be moved, to sleep, or to be left for the next process.
#pragma once

#include "host/host_journal.hpp"
#include "host/seat_table.hpp"

namespace matchwood::hosting {

class Halts {
 public:
  struct Halted {
    bool quiet = false;  ///< If not, it was frozen at the deadline, with jobs or moves under way.
    std::shared_future<Image> image;  ///< Valid if a checkpoint was taken.
  };
  /// `slot` is null if the match has ended instead.
  using Done = Callback<void(MatchSlot* slot, Halted halted)>;

  Halts(HostContext& context, MatchTable& matches, SeatTable& seats, HostJournal& journal,
        const Cadence& ticks)
      : context_(context), matches_(matches), seats_(seats), journal_(journal), ticks_(ticks) {}

  /// Freezes it at its next quiet moment, with a checkpoint if it can have one.
  void halt(MatchSlot& slot, transport::Duration patience, Done done);
  /// Whether it is frozen, or about to be.
  [[nodiscard]] bool isHalting(const MatchSlot& slot) const {
    return slot.isHeld() || wishes_.contains(slot.number);
  }
  void freeze(MatchSlot& slot);
  void thaw(MatchSlot& slot);
  /// False for a match that has shown state which its game did not declare.
  [[nodiscard]] bool takesCheckpoints(const MatchSlot& slot) const {
    return slot.rules.checkpoints && !refused_.contains(slot.number);
  }

  /// For a match that rests. True if this takes it over: it rests again later, unless it is frozen.
  bool review(MatchSlot& slot);
  /// Each tick. Gives the frozen matches.
  std::vector<MatchSlot*> update();

 private:
  struct Wish {
    Instant deadline;
    Done done;
  };

  [[nodiscard]] static bool isQuiet(const MatchSlot& slot);
  [[nodiscard]] bool canTakeCheckpoint(const MatchSlot& slot) const;
  /// Runs a turn.
  std::shared_future<Image> takeCheckpoint(MatchSlot& slot);
  void finish(MatchSlot& slot);

  HostContext& context_;
  MatchTable& matches_;
  SeatTable& seats_;
  HostJournal& journal_;
  const Cadence& ticks_;
  std::map<MatchNumber, Wish> wishes_;
  std::set<MatchNumber> frozen_, refused_;
};

}  // namespace matchwood::hosting
