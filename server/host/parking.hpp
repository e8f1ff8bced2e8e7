// A planned restart: brings every match to a stand, and leaves its journal for the next process.
#pragma once

#include "host/ended_seats.hpp"
#include "host/halts.hpp"
#include "host/jobs.hpp"

namespace matchwood::hosting {

class Parking {
 public:
  Parking(HostContext& context, MatchTable& matches, SeatTable& seats, const EndedSeats& ended, Jobs& jobs,
          HostJournal& journal, Halts& halts)
      : context_(context),
        matches_(matches),
        seats_(seats),
        ended_(ended),
        jobs_(jobs),
        journal_(journal),
        halts_(halts) {}

  void begin();
  /// Each tick from then on. The host must settle afterwards.
  void update();
  [[nodiscard]] bool isDone() const { return isDone_; }

 private:
  /// False while the others are to play on, because a job keeps some match from its checkpoint.
  bool haltThoseWithJobs();
  void halt(MatchSlot& slot, Instant deadline);
  /// Closes one that the next process would not find, so that its players are at least saved.
  void closeUnlessKept(MatchSlot& slot);
  [[nodiscard]] bool mustWait() const;
  void leave();

  HostContext& context_;
  MatchTable& matches_;
  SeatTable& seats_;
  const EndedSeats& ended_;
  Jobs& jobs_;
  HostJournal& journal_;
  Halts& halts_;
  std::optional<Instant> lastCall_;
  std::map<MatchNumber, std::shared_future<Image>> frozen_;  // and not yet known to be kept
  bool closedAny_ = false, isDone_ = false;
};

}  // namespace matchwood::hosting
