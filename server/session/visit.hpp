// One player's stay in one match, through any drops: its packets become part of the tick's record, and its
// view becomes packets. All that a client says is checked here.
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
  std::uint64_t resets;              ///< Of the match's scene.
  transport::Duration longestDelay;  ///< For which a message can be held up, and still arrive.
  bool paused;
};

class Visit {
 public:
  /// The session must be connected. `resume` is the secret to greet the client with.
  Visit(std::shared_ptr<Session> session, PlayerId player, std::string resume);

  /// The session has lost its link. What it is sent now waits.
  void drop();
  /// The session has a new link. `unnoticed` says that the game has not heard of the drop.
  void resume(std::string secret, bool unnoticed);
  /// For a visit that another process began, with no link: goes on from its last note.
  void restore(const notes::SessionT& note);
  [[nodiscard]] std::unique_ptr<notes::SessionT> takeNote(bool whole);

  void receive(const Intake& intake);

  /// Once the match has run the player's hook. `viewer` starts at `firstEpoch()`.
  void begin(Viewer& viewer, std::uint64_t tick);
  /// Greets the client if it has come or come back, and is ready. False if it waits for none, or still waits.
  bool greet(const Simulation& simulation, MatchState state, std::uint64_t resets);
  [[nodiscard]] bool awaitsGreeting() const { return awaitsGreeting_; }
  void sendReliable(transport::StreamMessage message, std::uint64_t tick, Counts& counts);
  void sendUnreliable(transport::Bytes message, std::uint16_t type, Scratch& scratch);
  /// Before the match's last capture, and after it: queues all that the client lacks of its view.
  void expectLastState();
  void sendLastState(std::uint64_t tick, std::uint64_t resets);
  /// Whether the match may have the wrong idea of how much is queued for the client.
  [[nodiscard]] bool mayHaveQueue() const { return mayHaveQueue_; }
  /// Adds an event to the record if that has changed. `unqueued` is what is still in the outbox.
  void reportQueue(std::size_t unqueued, TickRecord& record);
  /// Encodes, seals and sends this client's view of the last capture, if `snapshot`, and whatever else is
  /// due.
  void send(const Simulation& simulation, bool snapshot, Scratch& scratch, Instant now);
  /// In place of that: the next `send` has this tick's snapshot, unless it has a newer one.
  void putOffSnapshot(const Simulation& simulation) {
    if (link_) putOff_ = headerFor(simulation);
  }
  [[nodiscard]] bool owesSnapshot() const { return putOff_.has_value(); }

  /// Null stops the measuring.
  void measure(std::unique_ptr<Meter> meter);
  [[nodiscard]] Meter* meter() const { return meter_.get(); }

  [[nodiscard]] PlayerId player() const { return player_; }
  [[nodiscard]] Session& session() const { return *session_; }
  /// Null while the player has dropped.
  [[nodiscard]] Link* link() const { return link_; }
  /// Null until it has begun.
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

  [[nodiscard]] EnvelopeHeader headerFor(const Simulation& simulation) const;
  void takePacket(const Intake& intake, const Link::Packet& packet);
  void takeInput(const Intake& intake, InputBuffer& inputs);
  void takeControl(const Intake& intake, transport::Bytes bytes);
  void takeMessage(const Intake& intake, transport::Bytes bytes, bool reliable);
  [[nodiscard]] const char* reasonToRefuse(const Intake& intake, const MessageHeader& header);
  void recordReferences(TickRecord& record, const FieldInfo& root, MutableAt value) const;
  void chargeMessages(const Simulation& simulation);

  Link* link_;
  Viewer* viewer_ = nullptr;
  InputBuffer* inputs_ = nullptr;
  std::unique_ptr<Meter> meter_;
  std::uint64_t confirmedEpoch_ = 0;  // the newest that the client's packets have carried
  std::size_t messageBytes_ = 0;      // sent, and not yet counted against the budget
  PlayerId player_;
  bool hasNews_ = false;
  bool awaitsGreeting_ = true;
  bool hasSnapshot_ = false;  // since the greeting; the game's messages wait for it
  bool mayHaveQueue_ = false;
  bool resumed_ = false;
  bool resumedUnnoticed_ = false;
  bool wasGreeted_ = false;
  std::optional<EnvelopeHeader> putOff_;
  std::uint64_t firstEpoch_;
  std::uint64_t greetedEpoch_ = 0;
  std::size_t reportedQueue_ = 0;
  std::uint64_t firstTick_ = 0;
  std::shared_ptr<Session> session_;
  std::string resume_;
};

/// A match learns what is queued for a player in steps of this, so that small messages add nothing to its
/// record.
inline constexpr std::size_t queueStepBytes = 1000;

/// Messages leave with a snapshot, since who sees what is known only then. One is taken early for them if
/// need be.
inline constexpr std::uint32_t maxMessageWaitTicks = 2;

}  // namespace matchwood::hosting
