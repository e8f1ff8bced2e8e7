// A client's state machine. It holds one of the phases of phases.hpp, and goes to the next on the game's
// calls, the server's answers and the passing of time. While it plays, it hands packets and ticks on to the
// other parts. After any callback, the phase may be another.
#pragma once

#include "connector.hpp"
#include "match_clock.hpp"
#include "messenger.hpp"
#include "pauses.hpp"
#include "phases.hpp"
#include "seat_requests.hpp"

namespace matchwood::client_detail {

/// What a client is made of, beside its state machine.
struct Parts {
  explicit Parts(const ClientOptions& options)
      : declarations(options.decode ? &replica : nullptr),
        connector(options, stats),
        snapshots(replica, options.decode, stats, events.errors),
        messenger(declarations, replica, snapshots, events, options.requestTimeout) {}

  Events events;
  ClientStats stats;  ///< Without the traffic of the connection in use.
  Replica replica;
  Declarations declarations;
  Connector connector;
  SeatRequests requests{connector};
  SnapshotReceiver snapshots;
  Messenger messenger;
  MatchClock matchClock;
};

class Lifecycle {
 public:
  Lifecycle(Parts& parts, const ClientOptions& options);
  /// Leaves.
  ~Lifecycle();
  Lifecycle(const Lifecycle&) = delete;
  Lifecycle& operator=(const Lifecycle&) = delete;

  void join(const JoinOptions& request);
  void connect(std::string ticket);
  void move(JoinOptions request, MoveCallback done);
  enum class Goodbye : bool { No, Yes };
  /// Without a goodbye, the server keeps the seat.
  void leave(Goodbye goodbye);
  void poll(Instant now);

  /// Gives the input clock the value that the game set, if this match takes that input.
  void holdInput(const Binding& input);
  void requestPrediction() { clockOptions_.predicts = true; }
  void setTickRateScale(double scale) { tickRateScale_ = scale; }

  [[nodiscard]] ClientState state() const;
  [[nodiscard]] bool isActive() const {
    return state() != ClientState::Idle && state() != ClientState::Ended;
  }
  /// Whether it is playing, or on its way back to the seat that it played in.
  [[nodiscard]] bool isSeated() const { return isActive() && session_.player != PlayerId::None; }
  /// Each is null in the other phases.
  [[nodiscard]] phase::Playing* playing() { return std::get_if<phase::Playing>(&phase_); }
  [[nodiscard]] const phase::Ended* ended() const { return std::get_if<phase::Ended>(&phase_); }
  [[nodiscard]] const std::shared_ptr<ServerConnection>& connection() const;

  [[nodiscard]] const control::Joined& session() const { return session_; }
  [[nodiscard]] const JoinReply& joinReply() const { return reply_; }
  [[nodiscard]] std::uint32_t snapshotInterval() const { return snapshotInterval_; }
  /// The time of the last poll.
  [[nodiscard]] Instant now() const { return now_; }

 private:
  // Transitions.
  template <class From, class To>
    requires phase::LeadsTo<From, To>
  void go(const From& /*current*/, To next) {
    enter(std::move(next));
  }
  void begin(Phase first, bool sameStreams = false);
  void end(Ending why, Goodbye goodbye);
  void enter(Phase next);

  // The way to a match.
  void pollPhase(phase::WaitingToRetry& waiting);
  void pollPhase(phase::Requesting& requesting);
  void pollPhase(phase::HasTicket& holder);
  template <class From>
  void attemptFailed(const From& current, ApiError error);
  template <class From>
  void connectionLost(const From& current);
  void releaseConnection(Goodbye goodbye);

  // What the server says, and the ticks.
  void receive();
  /// False if the rest must wait for the next poll.
  bool readMessages(const std::shared_ptr<ServerConnection>& from);
  bool takeSnapshot(const ServerConnection::Packet& packet);
  bool takeReliable(transport::Bytes bytes);
  bool take(const control::Welcome& welcome);
  bool take(control::Joined joined);
  bool take(const control::Status& status);
  bool take(const control::Ended& ended);
  bool take(const control::MoveResult& result);
  bool take(const control::LastState& state);
  void adopt(JoinReply reply);
  void failMove(const char* why);
  static bool take(const control::Hello& /*fromClientsOnly*/) { return false; }
  static bool take(const control::Move& /*fromClientsOnly*/) { return false; }
  void tick();

  Parts& parts_;
  Instant now_;
  Pauses pauses_;
  InputClock::Options clockOptions_;
  bool autoResume_;
  double tickRateScale_ = 1;
  Phase phase_;

  control::Joined session_;
  std::optional<PendingMove> move_;
  bool keptSeat_ = false;  // it ended without giving the seat up
  bool showsLastState_ = false;
  bool hasNewSchema_ = false;  // since the last greeting
  JoinReply reply_;
  std::string credentials_;
  std::optional<JoinOptions> asked_;  // for a join that has to start over
  transport::Duration serverTimeout_{};
  std::uint32_t snapshotInterval_ = 1;
  std::vector<Word> takenInput_;
};

}  // namespace matchwood::client_detail
