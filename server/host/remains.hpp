// The host's side of a match, put together again from its journal: seats, sessions and waiting events from
// the notes, and from the replay, what the match had asked for and not yet got.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "host/journal.hpp"
#include "match/outbox.hpp"
#include "session/session.hpp"

namespace matchwood::hosting {

class Remains {
 public:
  struct Occupant {
    std::unique_ptr<notes::SeatT> seat;
    std::shared_ptr<Session> session;  ///< Null if none was noted.
    notes::SessionT visit;             ///< Its last note, without the steps.
  };
  /// A job, or a mark among the jobs.
  struct JobStep {
    HostRequest request;
    std::string userId;  ///< Of an arrival.
  };

  /// Each note, in order, before the ticks that it follows are replayed.
  void take(Notes notes);
  /// After each replayed record, and with an empty one after the set-up.
  void take(const TickRecord& record, std::vector<HostRequest>& requests);

  /// The jobs from the first unfinished one on, which keeps their order.
  [[nodiscard]] std::deque<JobStep> takeJobs();
  /// The moves that had come to nothing yet, and all else that the last tick asked for.
  [[nodiscard]] std::vector<HostRequest> takeRequests();

  std::unique_ptr<notes::StandingT> standing = std::make_unique<notes::StandingT>();
  std::map<std::uint64_t, Occupant> occupants;  ///< By handle.
  std::deque<record::Event> events;             ///< Noted, and in no record yet.
  std::uint64_t eventsTaken = 0;
  std::set<std::uint64_t> tells;  ///< The numbers of the latest commands from other matches.
  std::vector<std::uint64_t> messageShapes;
  std::map<PlayerId, std::uint64_t> joinedAt;

  /// Set if the journal ends with the record of the close, which then runs as if for the first time.
  std::optional<TickRecord> closing;
  bool closed = false;         ///< That record has been replayed.
  std::exception_ptr failure;  ///< What the last replayed tick threw.

 private:
  void takeSeat(std::unique_ptr<notes::SeatT> seat);
  void takeSession(notes::SessionT& note);
  void dropFinishedJobs();

  std::set<std::uint64_t> jobsRan_, jobsAnswered_;
  std::deque<JobStep> jobs_;
  std::vector<request::Move> moves_;
  std::vector<HostRequest> lastRequests_;
  std::deque<std::uint64_t> tellsByAge_;
};

}  // namespace matchwood::hosting
