// Every seat of a host, and a seat's life: reserved, connected, dropped and resumed, released. Each step is
// an event of its match's next record.
#pragma once

#include "host/ended_seats.hpp"
#include "host/holdings.hpp"
#include "host/jobs.hpp"
#include "host/match_table.hpp"

namespace matchwood::hosting {

namespace notes {
struct SeatT;
struct StandingT;
}  // namespace notes

/// A player's or a spectator's place.
struct Seat {
  MatchSlot* slot = nullptr;
  PlayerId player = PlayerId::None;
  SeatState state = SeatState::Reserved;
  PlayerInfo info;
  Instant expires;  ///< Unless it is connected.
  std::optional<SeatTicket> ticket;
  const std::shared_ptr<Session> session = std::make_shared<Session>();
  /// The newest, while it is connected. The session has it from the end of the match's turn.
  std::shared_ptr<transport::Connection> connection;
  bool hasConnected = false;
  /// Set while only the host knows that it has dropped, since its client was connected to another process.
  /// The game hears of that only if the client is not back by then.
  std::optional<Instant> returnBy;
  Claims::Entry claim;  ///< Of the join that connected last.
  /// Its player has left. It stays only while a later join, by the same user, has a ticket for it.
  bool givenUp = false;
  bool heldForRoster = false;
  std::optional<transport::Address> source;  ///< Whose share it counts against. See `JoinRequest::source`.
  std::uint64_t placed = 0;                  ///< Rises with each seat that the host places in a match.
  std::optional<double> rating;              ///< As it counts in its match's mean.

  /// Names it for as long as it lasts, through moves too.
  [[nodiscard]] std::uint64_t handle() const { return session->secret().handle(); }
};

/// A join's answer, without a ticket.
JoinReply describeSeat(const Seat& seat);

struct SeatCounts {
  std::uint32_t players = 0;   ///< Connected.
  std::uint32_t reserved = 0;  ///< With those held for parties.
  std::uint32_t dropped = 0;
  std::uint32_t spectators = 0;

  [[nodiscard]] std::uint32_t taken() const { return players + reserved + dropped; }
  [[nodiscard]] std::size_t all() const { return taken() + spectators; }
};

class SeatTable {
 public:
  SeatTable(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, EndedSeats& ended, Jobs& jobs,
            Holdings& holdings, HostJournal& journal);

  /// For a join. It takes the place of its user's oldest unused one, if that has as many as the game allows.
  Seat& reserve(MatchSlot& slot, PlayerInfo info, Instant expires,
                const std::optional<transport::Address>& source);
  /// For a member of a backend's roster, who may go on playing elsewhere meanwhile.
  void holdForRoster(MatchSlot& slot, PlayerInfo info, Instant expires);
  /// Replaces any connection that it has. If its user then plays in too many matches, the oldest seat ends.
  void connect(Seat& seat, std::shared_ptr<transport::Connection> connection, const transport::Address& peer);
  void connect(EndedSeat& seat, std::shared_ptr<transport::Connection> connection,
               const transport::Address& peer);
  /// Takes it to another match, on the same connection. The match that it leaves must not be in a turn.
  /// A seat without a source gets `source`.
  void transfer(Seat& seat, MatchSlot& to, PlayerInfo info, const std::optional<transport::Address>& source);
  void release(Seat& seat, const control::Ended& notice);
  void releaseEach(MatchSlot& slot, const control::Ended& notice);
  /// The same, and forgets the match, with its parties.
  void releaseAll(MatchSlot& slot, const control::Ended& notice);
  /// Between the match's turns: acts on connections that have ended, and on what has expired.
  void review(MatchSlot& slot);
  /// Tells the match that a reserved seat will not be used.
  void noteNoShow(const Seat& seat);

  /// Numbers those who came together, and holds seats for the rest of a new party, whose code it gives. A
  /// member of a party that `applicant` names takes one of its seats.
  std::string arrangeParty(MatchSlot& slot, Applicant& applicant, const std::shared_ptr<void>& lease);
  /// Empty once the seat's party is complete.
  [[nodiscard]] std::string partyCodeOf(const Seat& seat) const;
  /// Fills in the seats that its players and its party hold.
  void lookUp(Applicant& applicant) const;

  // For the journal: seat_notes.cpp.
  /// After a change to the seat.
  void note(const Seat& seat);
  /// Every seat, and the sessions that no visit has.
  void noteAll(MatchSlot& slot);
  /// Seats one that another process had, under the same number.
  Seat& restore(MatchSlot& slot, const notes::SeatT& note, std::shared_ptr<Session> session, SeatState state);
  void restore(MatchSlot& slot, const notes::StandingT& standing);
  /// For one that has ended, or cannot go on: its client is told when it comes back.
  void restoreEnded(MatchSlot& slot, const notes::SeatT& note, std::shared_ptr<Session> session,
                    const control::Ended& notice);

  /// Each gives null when there is none.
  [[nodiscard]] Seat* find(std::uint64_t handle) const;
  [[nodiscard]] Seat* find(const MatchSlot& slot, PlayerId player) const;
  [[nodiscard]] Seat* findUser(const MatchSlot& slot, const PlayerInfo& info) const;
  /// In order of player.
  [[nodiscard]] std::span<const std::unique_ptr<Seat>> of(const MatchSlot& slot) const {
    return seatingOf(slot).seats;
  }
  [[nodiscard]] SeatCounts counts(const MatchSlot& slot) const { return seatingOf(slot).counts; }
  [[nodiscard]] SeatCounts counts() const { return totals_; }

 private:
  /// Seats held for the rest of a party. Until it expires, its code also lets in those who left and come
  /// back.
  struct Party {
    std::string code;  ///< Empty if another process made it.
    std::string digest;
    std::uint32_t number;
    std::uint32_t seats;
    Instant expires;
    std::shared_ptr<void> lease;
    std::uint32_t vacated = 0;  ///< Places in the party for which no seat is held.
  };
  struct Seating {
    std::vector<std::unique_ptr<Seat>> seats;
    std::vector<Party> parties;
    SeatCounts counts;
    std::uint32_t playersNumbered = 0, partiesNumbered = 0;
  };

  [[nodiscard]] const Seating& seatingOf(const MatchSlot& slot) const;
  /// Under the next number, unless it is given one.
  Seat& place(MatchSlot& slot, std::unique_ptr<Seat> seat, PlayerId player = PlayerId::None);
  [[nodiscard]] std::unique_ptr<notes::SeatT> toNote(const Seat& seat) const;
  void noteEnd(const Seat& seat, const control::Ended& notice);
  void noteSeating(const MatchSlot& slot);
  std::unique_ptr<Seat> takeOut(Seat& seat, const control::Ended& notice);
  /// Ends the oldest of its user's other seats that are `alike`, until there is room for this one.
  void replaceOthers(const Seat& seat, bool (*alike)(const Seat&));
  void beginVisit(const Seat& seat);
  void dropVisit(const Seat& seat);
  void resumeVisit(const Seat& seat, bool unnoticed);
  void endVisit(const Seat& seat);
  void setState(Seat& seat, SeatState state);
  void tally(const Seat& seat, int change);
  void tally(const MatchSlot& slot, std::uint32_t SeatCounts::* kind, int change);
  void tallyRating(const Seat& seat, int change);
  void reviewSeat(Seat& seat);
  /// False if it has dropped.
  bool reviewConnection(Seat& seat);
  void leaveParty(const Seat& seat);
  void expireParties(MatchSlot& slot, Instant now);

  HostContext& context_;
  MatchTable& matches_;
  Matchmaker& matchmaker_;
  EndedSeats& ended_;
  Jobs& jobs_;
  Holdings& holdings_;
  HostJournal& journal_;
  Welcome welcome_;
  transport::ChannelOptions channelOptions_;
  std::unordered_map<MatchNumber, Seating> byMatch_;
  std::unordered_map<std::uint64_t, Seat*> byHandle_;
  std::unordered_multimap<std::string, Seat*> byUser_;    // guests have none
  std::unordered_map<std::string, MatchNumber> byParty_;  // by digest
  SeatCounts totals_;
  std::uint64_t placed_ = 0;
};

}  // namespace matchwood::hosting
