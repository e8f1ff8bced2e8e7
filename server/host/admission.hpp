// From a request to seats: within the server's limits, in the match that the matchmaker chooses, opened if
// need be, and with that match's consent.
//
// Opening a match and asking it are turns, during which anything may change. So after each the choice is made
// afresh, and so it is after waiting for a match that was in a turn already.
#pragma once

#include "host/authenticator.hpp"
#include "host/capacity.hpp"
#include "host/leaves.hpp"
#include "host/tickets.hpp"

namespace matchwood::hosting {

class Passages;
class Restorer;
class Worlds;

/// A join or a move, on its way to an answer.
struct Application {
  JoinRequest request;
  Applicant applicant;
  std::vector<std::uint64_t> movers;  ///< For a move, the seat of each of the applicant's players.
  Answer<JoinReply> answer;
  MatchNumber admittedBy{};
  /// For a move: asked just before each step, while the match that it leaves is in no turn.
  std::function<bool()> stillWanted;
  bool wokeOne = false;
};

class Admission {
 public:
  /// Matches tick at the deadlines of `ticks`.
  Admission(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, SeatTable& seats,
            Tickets& tickets, Leaves& leaves, Capacity& capacity, const Cadence& ticks,
            const Restorer& restorer, Worlds& worlds, const Passages& passages);

  void join(JoinRequest request, Answer<JoinReply> answer);
  Outcome<CreateReply> create(const CreateRequest& request);
  /// Answers once, now or later.
  void place(Application application);

  [[nodiscard]] Authenticator& authenticator() { return authenticator_; }
  /// Those that wait for authentication or for a match.
  [[nodiscard]] std::size_t waiting() const { return authenticator_.waiting() + parked_; }

 private:
  /// Gives the answer, or the match to wait for, or nothing when it has taken a turn and must be called
  /// again.
  using Progress = std::variant<std::monostate, MatchSlot*, Outcome<JoinReply>>;
  Progress advance(Application& application);
  /// For a request that names a match which is held, asleep or gone; otherwise nothing.
  std::optional<Progress> findAbsent(const JoinOptions& options);
  [[nodiscard]] MatchSlot* heldWorldFor(const JoinOptions& options) const;
  Progress wake(const std::string& id);
  void resume(JoinRequest request, Answer<JoinReply> answer);
  /// Runs `task` when the match can be used. False if too many wait.
  [[nodiscard]] bool park(MatchSlot& slot, Callback<void()> task);
  /// The answer to a join that was given up, or that has come before; otherwise nothing.
  std::optional<Outcome<JoinReply>> answerByClaim(JoinRequest& request);
  JoinReply reissue(Seat& seat, JoinRequest& request);
  /// False if none of them is left.
  bool keepPresentMovers(Application& application) const;
  [[nodiscard]] Holders holdersFor(const Application& application, std::size_t player) const;
  Outcome<> checkRoom(const Application& application, const Choice& choice);
  Outcome<> openFor(Application& application, const MatchType& type);
  MatchSlot& add(Listing listing, Properties data, bool isPrivate, const Holders& opener);
  Outcome<> setUp(MatchSlot& slot);
  void askGame(MatchSlot& slot, Application& application);
  JoinReply takeSeats(MatchSlot& slot, const Choice& choice, Application& application);
  void finish(Application& application, Outcome<JoinReply> outcome);

  HostContext& context_;
  MatchTable& matches_;
  Matchmaker& matchmaker_;
  SeatTable& seats_;
  Tickets& tickets_;
  Leaves& leaves_;
  Capacity& capacity_;
  const Cadence& ticks_;
  const Restorer& restorer_;
  Worlds& worlds_;
  const Passages& passages_;
  Authenticator authenticator_;
  std::size_t parked_ = 0;
};

}  // namespace matchwood::hosting
