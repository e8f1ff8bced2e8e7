// A match as it is hosted: its simulation, and the seats and connections around it.
//
// `runTick` is the match's task, and touches nothing outside the room and its worker. Seats come, go and
// change state only between ticks: the task asks for a review, and the hub does the rest.
#pragma once

#include <mutex>
#include <set>

#include "host/link.hpp"
#include "host/secrets.hpp"
#include "match/simulation.hpp"
#include "matchwood/server/host.hpp"
#include "matchwood/transport/footprint.hpp"

namespace matchwood::hosting {

/// One connection's stay in one match.
struct Visit {
  Participant* player = nullptr;  ///< Set, with `viewer`, once the match has run its hook.
  Viewer* viewer = nullptr;
  std::uint64_t firstEpoch = 0;
  std::uint64_t firstTick = 0;
  std::uint64_t confirmedEpoch = 0;  ///< The newest that the client's packets have carried.
  std::size_t messageBytes = 0;      ///< Sent, and not yet counted against the budget.
  bool resumed = false;
  std::optional<InputBuffer> inputs;
};

/// A player's or a spectator's place. It has a link exactly while it is connected.
struct Seat {
  std::unique_ptr<Link> link;
  PlayerId player = PlayerId::None;
  SeatState state = SeatState::Reserved;
  Visit visit;

  Room* room = nullptr;
  Instant expires;              ///< Unless it is connected.
  std::uint64_t lastEpoch = 0;  ///< Of its last visit.
  /// The replicator's resets when the client last confirmed an epoch.
  std::optional<std::uint64_t> resetsSeen;
  ResumeSecret secret;
  std::uint64_t ticket = 0;  ///< The client id of the one ticket that may connect.
  Instant ticketExpires;
  std::optional<SeatKey> socketKey;  ///< When that ticket is for a WebSocket.
  std::shared_ptr<void> lease;
  PlayerInfo info;
};

/// Seats held for the rest of a party.
struct Party {
  std::string code;
  std::uint32_t number;
  std::uint32_t seats;
  Instant expires;
  std::shared_ptr<void> lease;
};

/// What all rooms read during a tick.
struct RoomContext {
  const Game& game;
  HostOptions options;
  transport::Duration timestep;
  Instant now;
  Instant due;

  [[nodiscard]] bool isStalled(const Link& link) const {
    return link.stalled(now, 2 * options.connectionTimeout);
  }

  /// True the first time that a field is named, on any thread.
  bool isFirstRepair(const std::string& path) const {
    const std::scoped_lock lock{repairedMutex};
    return repaired.insert(path).second;
  }
  mutable std::mutex repairedMutex;
  mutable std::set<std::string> repaired;
};

class Room {
 public:
  /// `idle` stands in for a worker until the first tick.
  Room(const RoomContext& context, World& root, MatchSetup setup, std::uint64_t number, Worker& idle);

  void runTick(SceneTask& task, Worker& worker);
  /// Applies what is left and a `Close`, between ticks. Throws what the hooks threw, after running them all.
  void runLastTick(EndReason reason);
  /// Queues the game's messages on their recipients' links.
  void deliverMessages();
  /// The same for one seat that is about to leave. The others' wait for the snapshot that they may refer to.
  void deliverLastMessages(Seat& seat);
  /// Takes a seat's viewer away. Its link, if it has one, can go on to another visit.
  void endVisit(Seat& seat);

  [[nodiscard]] const std::string& id() const { return simulation.setup.id; }
  [[nodiscard]] const MatchRules& rules() const { return simulation.type.rules; }
  [[nodiscard]] bool isPrivate() const { return !simulation.setup.code.empty(); }
  /// Whether matchmaking may send anyone here.
  [[nodiscard]] bool isOpen() const {
    return !isPrivate() && roster.empty() && !closing && !locked && seatsTaken() < rules().seats;
  }
  [[nodiscard]] Seat* seatOf(PlayerId player) const;
  /// With those held for parties, and without spectators.
  [[nodiscard]] std::uint32_t seatsTaken() const;
  [[nodiscard]] MatchSummary summary() const;
  /// Has the hub look at this room after the first tick from that time on.
  void reviewAt(Instant when) { nextReview = std::min(nextReview, when); }

  Simulation simulation;
  TickRecord record;                         ///< Of the next tick.
  std::vector<std::unique_ptr<Seat>> seats;  ///< In order of player id.
  Instant nextReview = Instant::max();
  std::optional<control::Ended> verdict;  ///< Set when it must close.
  std::unique_ptr<Recorder> recorder;

  const std::uint64_t serial;
  std::string key;
  std::string poolKey;
  std::vector<Party> parties;
  std::map<std::string, Properties> roster;  ///< Each user's trusted data.
  std::map<std::uint64_t, Answer<std::string>> pendingCommands;
  std::optional<Instant> emptyUntil;  ///< While it has no seats, when it closes.
  std::uint32_t spectatorCount = 0;
  std::uint32_t playersNumbered = 0;
  std::uint32_t partiesNumbered = 0;
  std::uint64_t jobsRefused = 0;
  bool locked = false;
  bool paused = false;
  bool closing = false;

 private:
  // room_receive.cpp
  void receive(Seat& seat);
  void takePacket(Seat& seat, const Link::Packet& packet);
  void takeInput(Seat& seat);
  void takeControl(Seat& seat, transport::Bytes bytes);
  void takeMessage(Seat& seat, transport::Bytes bytes, bool reliable);
  const char* reasonToRefuse(Seat& seat, std::uint16_t type);
  void recordReferences(const Seat& seat, const FieldInfo& root, std::size_t firstWord, bool sameEpoch);

  // room_send.cpp
  void sendAll();
  void greet(Seat& seat);
  [[nodiscard]] bool snapshotDue() const;
  void send(Seat& seat, bool snapshot);
  void chargeMessages(Visit& visit) const;
  /// With `only`, to no other seat.
  void deliver(const Outgoing& message, Seat* only = nullptr);
  void deliverTo(Seat& seat, const Outgoing& message, std::span<std::uint8_t> bytes);
  [[nodiscard]] static bool isRecipient(const Seat& seat, const Outgoing& message);

  /// Matches take turns, so that sending is spread over the ticks.
  [[nodiscard]] bool isSnapshotTick(std::uint64_t tick) const {
    return (tick + serial) % rules().snapshotInterval == 0;
  }

  // room.cpp
  void receiveAll();
  void listFootprints();
  void step(SceneTask* task);
  void judgeSpeed(Instant started, Instant ended);
  void noteRepair(const FieldInfo& field, Repair repair);

  const RoomContext& context_;
  Worker* worker_;
  transport::Footprint seatMemory_, sceneMemory_, snapshotMemory_;
  std::uint64_t lastUpkeep_ = 0;
  MatchState announced_ = MatchState::Running;
  std::vector<const FieldInfo*> repairedFields_;

  /// Opens at a tick that took longer than a timestep.
  struct SlowSpell {
    Instant start;
    std::uint32_t ticks = 0, slowTicks = 0;
  } slow_;
};

}  // namespace matchwood::hosting
