// A client's joins, resumes and leaves over HTTP.
//
// Each join has a random secret, its claim. Once the game has given the join up, that claim is sent to the
// server until it confirms: with the next join if there is one, or else alone. So the seat is freed whether
// or not the join's answer, or the goodbye, got through, and in whatever order they arrive.
#pragma once

#include "connector.hpp"

namespace matchwood::client_detail {

/// It must outlive the calls that it gives.
class SeatRequests {
 public:
  explicit SeatRequests(Connector& connector) : connector_(connector) {}

  /// Sent once the last connection has delivered its messages, which freeing its seat would cut short.
  [[nodiscard]] std::unique_ptr<HttpCall> join(JoinOptions request);
  /// For a seat that a backend reserved.
  void adopt(std::string_view ticket) { current_ = {claimOfTicket(ticket)}; }
  [[nodiscard]] std::unique_ptr<HttpCall> resume(std::string secret);
  void greeted(const std::string& matchId) { current_.matchId = matchId; }
  /// Whether the present join was made with that resume secret.
  [[nodiscard]] bool reclaimsWith(const std::string& secret) const { return secret == reclaimedWith_; }

  // Each join ends in one of three ways.

  void giveUp();
  /// As `giveUp`, except that a seat which it came to reclaim stays for another try.
  void failed() { reclaimedWith_.empty() ? giveUp() : forget(); }
  /// The seat is gone, or stays for a resume.
  void forget();

  void poll(Instant now);
  /// For a client that will not be polled again: one try, without waiting.
  void finish(Instant now);

 private:
  class JoinCall;
  struct Unconfirmed {
    JoinClaim leave;
    std::string url;  ///< Of the server that has the seat.
    int failures = 0;
  };

  /// As many as one request to that server holds: the newest, and the oldest, which is the one that a player
  /// may have sat in.
  [[nodiscard]] std::vector<JoinClaim> nextLeaves(const std::string& url) const;
  void confirm(const std::vector<JoinClaim>& leaves);
  void leaveAnswered(const HttpResponse& response, Instant now);

  Connector& connector_;
  JoinClaim current_;  // without a claim while it can hold nothing
  std::string reclaimedWith_;
  bool joinUnderWay_ = false;
  std::vector<Unconfirmed> unconfirmed_;  // oldest first
  std::unique_ptr<HttpCall> leaveCall_;
  std::vector<JoinClaim> leavesSent_;
  std::string leavesSentTo_;
  Instant nextTry_ = Instant::min();
};

}  // namespace matchwood::client_detail
