// Seats that go to another match on the same connection, because the client or the game asked.
#pragma once

#include "host/admission.hpp"

namespace matchwood::hosting {

class Moves {
 public:
  Moves(HostContext& context, MatchTable& matches, SeatTable& seats, Admission& admission)
      : context_(context), matches_(matches), seats_(seats), admission_(admission) {}

  /// Between the match's turns: starts the moves that its clients have asked for. Each is authenticated and
  /// answered as a join is.
  void takeClientRequests(MatchSlot& slot);
  /// The match does not close until this has worked or failed.
  void start(MatchSlot& slot, request::Move move);

 private:
  /// A seat, for as long as it has the client that asked.
  struct Asker {
    std::uint64_t seat;
    std::uint32_t client;
  };

  [[nodiscard]] Seat* seatOf(Asker asker) const;
  void startForClient(Asker asker, const transport::Address& peer, const std::string& json);
  void placeClient(Asker asker, JoinRequest request, const Identity& identity, Answer<JoinReply> answer);
  void answerClient(Asker asker, const Outcome<JoinReply>& outcome);
  void place(Application application);

  HostContext& context_;
  MatchTable& matches_;
  SeatTable& seats_;
  Admission& admission_;
};

}  // namespace matchwood::hosting
