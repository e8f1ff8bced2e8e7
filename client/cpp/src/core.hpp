// All that a client holds, and its way from a join to its end.
//
//   core.cpp  joining, resuming, leaving and ticking     core_receive.cpp  packets and control messages
//   mail.cpp  the game's messages and requests
#pragma once

#include <map>

#include "clock_sync.hpp"
#include "declarations.hpp"
#include "input_clock.hpp"
#include "matchwood/client/client.hpp"

namespace matchwood::client_detail {

template <class... Args>
class Listeners {
 public:
  void add(std::function<void(Args...)> callback) {
    callbacks_.push_back(std::make_unique<Function>(std::move(callback)));
  }
  void operator()(Args... args) const {
    // By index, since a callback may add callbacks.
    for (std::size_t index = 0, count = callbacks_.size(); index < count; ++index)
      (*callbacks_[index])(args...);
  }

 private:
  using Function = std::function<void(Args...)>;
  std::vector<std::unique_ptr<Function>> callbacks_;
};

class Core {
 public:
  explicit Core(ClientOptions given);
  ~Core();

  // core.cpp
  void join(const JoinOptions& request);
  void connect(std::string_view ticket);
  void move(JoinOptions request, std::function<void(const Outcome<JoinReply>&)> done);
  void leave();
  void disconnect();
  void poll(Instant now);
  void applyHeldInput(const Binding& binding);
  [[nodiscard]] ClientStats totals() const;

  // mail.cpp
  bool send(std::uint16_t type, const Word* words, Client::RecordAnswer done);

  ClientOptions options;
  Network network;
  Replica replica;
  Declarations declarations;
  std::shared_ptr<const Schema> schema;
  std::shared_ptr<Wire> wire;       ///< Shared, since a callback may end it while a packet is being read.
  std::optional<InputClock> clock;  ///< While playing.

  ClockSync clockSync;
  ClientState state = ClientState::Idle;
  control::Joined session;
  JoinReply reply;
  Ending ending;
  SnapshotInfo snapshot;
  std::uint32_t ticksPerSecond = 0;
  double tickRateScale = 1;
  std::optional<double> viewTick;
  std::vector<Word> words;  ///< Scratch, for a message.

  Listeners<const control::Joined&> onJoined;
  Listeners<ClientState> onState;
  Listeners<MatchState> onMatchState;
  Listeners<const SnapshotInfo&> onSnapshot;
  Listeners<std::uint64_t, bool> onTick;
  Listeners<std::uint64_t, std::span<const Word>> onInput;
  Listeners<Instant> onPolled;
  Listeners<const Record&, std::uint64_t> onMessage;
  Listeners<const std::string&, const std::string&> onRefused;

 private:
  struct PendingRequest {
    Client::RecordAnswer done;
    Instant expires;
    std::uint16_t answerType;
  };

  // core.cpp
  void begin();
  void post(JoinOptions request);
  void pollJoin();
  void takeJoinReply(const HttpResponse& response);
  void openWire();
  void joinFailed(ApiError error);
  void connectionLost();
  void tick();
  void tendParting();
  void dropWire(bool sayGoodbye);
  void end(Ending why, bool sayGoodbye);
  void setState(ClientState next);
  void notify();
  [[nodiscard]] std::uint64_t viewTime() const;
  [[nodiscard]] EnvelopeHeader header() const;

  // core_receive.cpp
  void receive();
  bool takeSnapshot(const Wire::Packet& packet);
  void takeReliable(transport::Bytes bytes);
  void take(const control::Welcome& welcome);
  void take(const control::Joined& joined);
  void take(const control::Status& status);
  void take(const control::Ended& ended);
  void take(const control::MoveResult& result);
  void take(const control::Hello& /*unexpected*/) { ++stats_.malformed; }
  void take(const control::Move& /*unexpected*/) { ++stats_.malformed; }

  // mail.cpp
  void takeMessage(transport::Bytes bytes);
  void takeRefusal(const GameMessage& refusal);
  void reportUnconfirmed(Wire& ended, const std::shared_ptr<const Schema>& names);
  void expireRequests();
  void failRequests(const std::string& why);

  Instant now_;
  ClientStats stats_;
  std::uint64_t epoch_ = 0;
  bool welcomed_ = false;
  bool desynced_ = false;  // in `epoch_`
  bool reconciling_ = false;
  bool replicaStale_ = false;

  std::string credentials_;
  std::unique_ptr<HttpCall> call_;
  std::optional<std::string> ticket_;  // to connect with at the next poll, which knows the time
  Instant callStarted_, retryAt_;
  std::optional<Instant> resumeUntil_;  // set while it tries to get its seat back
  std::string lostBecause_;
  std::shared_ptr<Wire> parting_;  // left, and delivering its last messages
  std::shared_ptr<const Schema> partingSchema_;
  EnvelopeHeader partingHeader_;
  Instant partingUntil_;

  bool moving_ = false;
  std::function<void(const Outcome<JoinReply>&)> moveDone_;
  std::optional<JoinReply> moved_;

  std::map<std::uint16_t, PendingRequest> requests_;
  std::uint16_t lastRequest_ = 0;
  std::vector<std::uint8_t> bytes_;
  /// Callbacks that wait for `poll`, so that none runs inside another call.
  std::vector<std::function<void()>> deferred_;
};

}  // namespace matchwood::client_detail
