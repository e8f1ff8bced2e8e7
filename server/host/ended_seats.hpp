// Seats that are gone, each remembered until its client has had its last messages and been told why. A client
// that was away comes back for them as it would resume.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "host/claims.hpp"
#include "host/context.hpp"
#include "session/session.hpp"

namespace matchwood::hosting {

/// The one ticket that may connect to a seat.
struct SeatTicket {
  std::uint64_t clientId = 0;
  Instant expires;
  std::optional<SeatKey> socketKey;  ///< When it is for a WebSocket.
  std::shared_ptr<void> lease;       ///< See `JoinRequest::lease`.
  Claims::Entry claim;
  bool vouched = false;  ///< A backend asked for it.
};

struct EndedSeat {
  std::shared_ptr<Session> session;
  JoinReply description;
  std::optional<SeatTicket> ticket;
  transport::Duration grace;  ///< After this long without a connection, only the reason is kept.
  Instant messagesExpire;
  std::shared_ptr<void> journal;  ///< Its match's, which is kept while the client is being told.
};

class EndedSeats {
 public:
  explicit EndedSeats(HostContext& context) : context_(context) {}

  /// The seat has ended, and will be added once its match's turn is over.
  void expect(std::uint64_t handle) { expected_.insert(handle); }
  [[nodiscard]] bool isExpected(std::uint64_t handle) const { return expected_.contains(handle); }
  /// No match may be using the session. False if its client needs no telling.
  bool add(EndedSeat seat, const control::Ended& notice);
  /// Tells a connection that another has taken its place. `link` may be null.
  void addReplaced(std::unique_ptr<Link> link);
  /// Null when there is none.
  [[nodiscard]] EndedSeat* find(std::uint64_t handle);
  void connect(EndedSeat& seat, std::unique_ptr<Link> link, const Welcome& welcome);

  /// Each tick.
  void update();
  /// From now on no client is waited for longer than a moment.
  void hurry();
  /// Whether any client is being told at this moment.
  [[nodiscard]] bool areTelling() const { return !connected_.empty() || !replaced_.empty(); }

 private:
  /// False once there is no more use in it.
  bool serve(Link& link, Session* session, Scratch& scratch);
  void keepMessages(EndedSeat& seat);
  void expire();

  HostContext& context_;
  std::unordered_map<std::uint64_t, EndedSeat> seats_;
  std::set<std::uint64_t> expected_, connected_;
  std::set<std::pair<Instant, std::uint64_t>> withMessages_;  // by when those expire
  std::deque<std::pair<Instant, std::uint64_t>> byAge_;       // with seats that have been told since
  std::vector<std::unique_ptr<Link>> replaced_;
  Instant deadline_ = Instant::max();
};

}  // namespace matchwood::hosting
