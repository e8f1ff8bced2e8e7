// All that a host holds, and the work that it does between ticks, on one thread.
//
//   hub.cpp          the tick and its barrier       matchmaking.cpp  which match a request goes to
//   hub_rooms.cpp    opening, reviewing, closing    joining.cpp      authentication, and taking a seat
//   hub_seats.cpp    a seat's life                  tickets.cpp      tickets and resume secrets
//   moves.cpp        from one match to another
#pragma once

#include <unordered_map>

#include "host/jobs.hpp"
#include "host/room.hpp"
#include "matchwood/transport/netcode_server.hpp"

namespace matchwood::hosting {

/// Someone who wants seats.
struct Applicant {
  const JoinOptions& options;
  std::vector<PlayerInfo> players;  ///< One, unless a game moves several together.
  bool trusted = false;
  bool mayCreate = true;
  std::shared_ptr<void> lease;  ///< Kept while seats are held for its party.
  const Room* from = nullptr;   ///< For a move.

  [[nodiscard]] std::uint32_t seats() const {
    return std::max(options.partySize, static_cast<std::uint32_t>(players.size()));
  }
};

struct Placement {
  Room* room = nullptr;
  Seat* own = nullptr;  ///< The seat that the user has there already.
  bool created = false;
};

/// A join, or a client's move, that waits for authentication.
struct PendingJoin {
  JoinRequest request;
  Answer<JoinReply> answer;  ///< A move may have none.
  std::optional<std::uint64_t> movingSeat;
  std::uint64_t move = 0;  ///< Its number, which tells it from a later connection's.
  Instant expires;
};

/// Where authentication's answers wait. It outlives the host for as long as a hook holds a reply.
struct AuthMailbox {
  std::mutex mutex;
  std::vector<std::pair<std::uint64_t, Outcome<Identity>>> answers;
};

/// A connection whose seat is gone, kept until it has the notice.
struct Farewell {
  std::unique_ptr<Link> link;
  Instant until;
};

inline constexpr const char* shutdownNotice = "the server is shutting down";
inline constexpr const char* errorNotice = "the match ended with an error on the server";

ApiError retryLater(ErrorCode code, std::string message);

class Hub {
 public:
  Hub(const Game& game, HostOptions options, std::vector<transport::DatagramSink*> sinks, Instant now);
  ~Hub();

  // hub.cpp
  void advance(Instant now) { context.now = std::max(context.now, now); }
  bool tickIfDue();
  void drain(Instant deadline);
  void closeNow();

  // hub_rooms.cpp
  Outcome<Room*> openRoom(const MatchType& type, const Properties& options, Properties data, bool isPrivate);
  void closeRoom(Room& room, const control::Ended& notice);
  /// Closes the room if it is empty and has waited long enough; otherwise brings the indexes up to date.
  void settle(Room& room);
  [[nodiscard]] Room* findRoom(std::string_view id) const;

  // hub_seats.cpp
  Seat& addSeat(Room& room, PlayerInfo info, Instant expires);
  void connect(transport::Accepted accepted);
  void connect(Seat& seat, transport::Accepted accepted);
  void release(Seat& seat, const control::Ended& notice);

  // matchmaking.cpp
  Outcome<CreateReply> create(const CreateRequest& request);
  [[nodiscard]] ApiError unknownType(const std::string& name) const;
  [[nodiscard]] Outcome<> checkCapacity(std::size_t newSeats) const;

  // joining.cpp
  void join(PendingJoin pending);

  // tickets.cpp
  [[nodiscard]] Seat* seatOfSocketTicket(std::string_view text) const;

  Counts& counts() { return workers.front().counts; }
  [[nodiscard]] std::size_t seatCount() const { return seatsByHandle.size() + partySeats; }

  RoomContext context;
  std::vector<Worker> workers;
  transport::NetcodeServer netcode;
  JobRunner jobs;
  std::unique_ptr<World> root;

  std::map<std::uint64_t, std::unique_ptr<Room>> rooms;  ///< By serial, which is the order of their scenes.
  std::unordered_map<std::string_view, Room*> roomsById;
  std::unordered_map<std::string, Room*> roomsByCode, roomsByKey, roomsByParty;
  /// Public rooms with a free seat, by type and options, then by serial.
  std::unordered_map<std::string, std::map<std::uint64_t, Room*>> pools;
  std::unordered_map<std::uint64_t, Seat*> seatsByHandle;
  std::unordered_multimap<std::string, Seat*> seatsByUser;  ///< Guests have none.
  std::size_t partySeats = 0;
  std::map<std::uint64_t, PendingJoin> pendingJoins;
  std::vector<Farewell> farewells;

  std::string fleetTag;  ///< Empty outside a fleet.
  std::optional<Instant> drainDeadline;
  std::uint64_t commandsNumbered = 0;
  HostStats totals;
  TickReport report;

 private:
  // hub.cpp
  void runBarrier();
  void noteFailure(const SceneFailure& failure);
  void takeJobResults();
  void tendFarewells();
  void gatherReport();

  // hub_rooms.cpp
  void review(Room& room);
  void expireParties(Room& room);
  void grantWishes(Room& room);
  void grant(Room& room, wish::Kick& kick);
  void grant(Room& room, wish::Tell& tell);
  void grant(Room& room, wish::Job& job);
  static void grant(Room& room, wish::Answer& answer);
  static void grant(Room& room, wish::Lock& lock);
  static void grant(Room& room, wish::Close& close);
  void updatePool(Room& room);
  /// Marks a room whose game code threw, to close at its next review.
  void condemn(Room& room, const std::string& where, const std::exception_ptr& error) const;

  // hub_seats.cpp
  [[nodiscard]] Seat* findSeat(std::uint64_t handle) const;
  Seat& place(Room& room, std::unique_ptr<Seat> seat);
  std::unique_ptr<Seat> takeOut(Seat& seat, EndReason reason);
  void reviewSeat(Seat& seat);
  void drop(Seat& seat);
  void sayFarewell(std::unique_ptr<Link> link, const control::Ended& notice);

  // matchmaking.cpp
  Outcome<Placement> findPlace(const Applicant& applicant);
  Outcome<Placement> placeByType(const Applicant& applicant);
  Outcome<Placement> placeInNew(const Applicant& applicant, const MatchType& type);
  Outcome<Placement> placeIn(Room& room, const Applicant& applicant);
  Outcome<> askGame(Room& room, const Applicant& applicant);
  [[nodiscard]] bool hasOpenMatch(const JoinOptions& options) const;
  [[nodiscard]] Seat* ownSeat(const PlayerInfo& info, const std::function<bool(const Room&)>& fits) const;
  std::string arrangeParty(Room& room, Applicant& applicant);

  // joining.cpp
  void takeAuthentications();
  void answerJoin(PendingJoin& pending, Outcome<JoinReply> outcome);
  void finishJoin(PendingJoin& pending, const Identity& identity);
  Outcome<JoinReply> seatPlayer(JoinRequest& request, const Identity& identity);

  // tickets.cpp
  JoinReply issueTicket(Seat& seat, JoinRequest& request);
  std::string mintTicket(Seat& seat, const JoinRequest& request);
  [[nodiscard]] Seat* seatOfTicket(std::uint64_t clientId, const transport::UserData& userData) const;
  Outcome<JoinReply> resumeSeat(JoinRequest& request);

  // moves.cpp
  void startMove(Seat& seat);
  /// Null once the connection that asked is gone.
  [[nodiscard]] Seat* movingSeat(const PendingJoin& pending) const;
  Outcome<JoinReply> moveClient(Seat& seat, const JoinRequest& request, const Identity& identity);
  void grant(Room& room, wish::Move& move);
  Outcome<JoinReply> moveSeats(const std::vector<Seat*>& seats, Applicant applicant);
  void transfer(Seat& seat, Room& to, PlayerInfo info);

  std::vector<std::uint8_t> welcome_;
  transport::ChannelOptions channelOptions_;
  Random seeds_;
  std::uint64_t roomsNumbered_ = 0;
  std::uint64_t joinsNumbered_ = 0;
  std::shared_ptr<AuthMailbox> mailbox_ = std::make_shared<AuthMailbox>();
  std::vector<std::uint64_t> toReview_;  // serials
  transport::Duration farewellPatience_ = std::chrono::seconds{3};
  bool saidJobsRemain_ = false;
};

/// What a pool is known by.
std::string poolKeyOf(const std::string& type, const Properties& options);
/// A join's answer, without a ticket.
JoinReply describeSeat(const Seat& seat);
/// Where both have a key, `more` wins.
void addProperties(Properties& into, const Properties& more);
/// What the backend said when it made the roster has the last word.
void addRosterData(const Room& room, PlayerInfo& info);

}  // namespace matchwood::hosting
