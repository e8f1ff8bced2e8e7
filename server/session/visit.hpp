// One connection's stay in one match: its packets become part of the tick's record, and its view becomes
// packets. All that a client says is checked here.
#pragma once

#include "match/simulation.hpp"
#include "session/session.hpp"

namespace matchwood::hosting {

/// Where the packets of one tick go.
struct Intake {
  const Simulation& simulation;
  TickRecord& record;
  Scratch& scratch;
  Instant now;
  std::uint64_t resets;  ///< Of the match's ids.
  bool paused;
};

class Visit {
 public:
  /// `resume` is the secret to greet the client with.
  Visit(std::shared_ptr<Session> session, PlayerId player, std::string resume, bool resumed);

  void receive(const Intake& intake);

  /// Once the match has run the player's hook. `viewer` starts at `firstEpoch()`.
  void greet(const Simulation& simulation, Viewer& viewer, MatchState state, std::uint64_t resets);
  /// Queues a message of the game's, which this writes its epoch into.
  void deliver(std::span<std::uint8_t> message, bool reliable, Counts& counts);
  /// Encodes, seals and sends this client's view of the last capture, if `snapshot`, and whatever else is
  /// due.
  void send(const Simulation& simulation, bool snapshot, Scratch& scratch, Instant now);

  [[nodiscard]] PlayerId player() const { return player_; }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] Link& link() const { return *link_; }
  /// Null until it is greeted.
  [[nodiscard]] Viewer* viewer() const { return viewer_; }
  [[nodiscard]] std::uint64_t firstEpoch() const { return firstEpoch_; }
  [[nodiscard]] std::uint64_t firstTick() const { return firstTick_; }
  /// The secret of the greeting, once the client has shown that it was greeted.
  [[nodiscard]] const std::string* confirmedSecret() const {
    return confirmedEpoch_ != 0 ? &resume_ : nullptr;
  }
  /// Whether the host should look at the seat: its client has just confirmed, or has asked to move.
  [[nodiscard]] bool takeNews() { return std::exchange(hasNews_, false); }

 private:
  friend class Prefetcher;

  void takePacket(const Intake& intake, const Link::Packet& packet);
  void takeInput(const Intake& intake, InputBuffer& inputs);
  void takeControl(const Intake& intake, transport::Bytes bytes);
  void takeMessage(const Intake& intake, transport::Bytes bytes, bool reliable);
  [[nodiscard]] const char* reasonToRefuse(const Intake& intake, const MessageHeader& header);
  void recordReferences(TickRecord& record, const FieldInfo& root, std::size_t firstWord,
                        bool sameEpoch) const;
  void chargeMessages(const Simulation& simulation);

  Link* link_;
  Viewer* viewer_ = nullptr;
  InputBuffer* inputs_ = nullptr;
  std::uint64_t confirmedEpoch_ = 0;  // the newest that the client's packets have carried
  std::size_t messageBytes_ = 0;      // sent, and not yet counted against the budget
  PlayerId player_;
  bool hasNews_ = false;
  bool resumed_;
  std::uint64_t firstEpoch_;
  std::uint64_t firstTick_ = 0;
  std::shared_ptr<Session> session_;
  std::string resume_;
};

/// Messages leave with a snapshot, since who sees what is known only then. One is taken early for them if
/// need be.
inline constexpr std::uint32_t maxMessageWaitTicks = 2;

}  // namespace matchwood::hosting
