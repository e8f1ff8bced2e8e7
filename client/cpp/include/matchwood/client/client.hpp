// A game client. It has no thread and reads no clock: call `poll` each frame, and callbacks run inside it.
//
//   mw::Client client{{.url = "http://127.0.0.1:7780"}};
//   client.replica().replicate<Position>("position", {mw::field("x", &Position::x)});
//   client.input<Steer>({mw::field("dx", &Steer::dx)});
//   client.join({.match = "dots"});
//   while (client.state() != mw::ClientState::Ended) {
//     client.setInput(Steer{1});
//     client.poll(std::chrono::steady_clock::now());
//     client.replica().each<Position>([](const mw::ReplicaEntity&, const Position& at) { draw(at); });
//   }
//
// Declare types before joining. A callback may call anything but `poll` and the destructor. If one throws,
// the others still run, and the error comes out at the end of `poll`.
#pragma once

#include "matchwood/client/io.hpp"
#include "matchwood/protocol/control.hpp"
#include "matchwood/protocol/join.hpp"
#include "matchwood/replication/replica.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/link_simulator.hpp"

namespace matchwood {

/// How a `Client` reaches its server. Most games set only `url`. For an engine's own HTTP, or a certificate
/// file, give an `http`: see `makeCurlHttp`.
struct ClientOptions {
  std::string url;                 ///< Of the server or gateway, such as "https://play.example.com".
  std::shared_ptr<Http> http;      ///< By default libcurl, shared by this thread's clients.
  std::shared_ptr<DatagramIo> io;  ///< By default a UDP socket.
  std::optional<transport::LinkConditions> link;  ///< Simulated, in each direction.
  std::uint64_t linkSeed = 1;                     ///< Of the simulated link's chance.
  TransportKind transport = TransportKind::Udp;   ///< What it tries first. A WebSocket goes to `url`.
  bool decode = true;      ///< If not, snapshots are acknowledged unread and the replica stays empty.
  bool autoResume = true;  ///< If not, a lost connection is the end.
  bool predicts = false;   ///< Asks for its own predicted components at full precision.
  bool syncClock = true;   ///< Steers the input clock, so that inputs arrive just before their tick.
  /// For `Client::ask`. The server may still run a request that has timed out.
  std::chrono::milliseconds requestTimeout{10'000};
  bool webSocketFallback = true;  ///< Whether it goes on over a WebSocket where UDP is blocked.
};

enum class ClientState : std::uint8_t {
  Idle,
  Joining,
  Playing,
  Resuming,  ///< The connection was lost. The replica stays as it was, and reliable messages wait.
  Ended,     ///< See `ending()`. It can join again.
};

/// Why a client has no seat any more.
struct Ending {
  EndReason reason = EndReason::Left;
  std::string message;
  std::optional<ApiError> error;  ///< When a join or resume failed.
};

/// Totals over all of a client's connections.
struct ClientStats {
  transport::Traffic traffic;
  std::uint64_t snapshots = 0;  ///< Datagrams that held one.
  std::uint64_t inputs = 0;
  std::uint64_t resumes = 0;
  std::uint64_t malformed = 0;
};

/// What the header of the newest snapshot told.
struct SnapshotInfo {
  std::uint64_t tick = 0;
  std::uint64_t input = 0;  ///< The number of the last input that the server had applied.
  int inputLead = 0;        ///< The fewest inputs that waited behind an applied one; negative if some missed.
  transport::Time arrived;
  bool first = false;  ///< It was the tick's first datagram, which has the predicted entities.
  bool last = false;   ///< The match has closed.
};

/// A message as it arrived, with all that is needed to read it later.
struct ReceivedMessage {
  std::shared_ptr<const Schema> schema;
  Record value;
  std::uint64_t tick = 0;  ///< In which it was sent.
  EntityCopies named;      ///< For `Replica::withCopies`.
};

class Client {
 public:
  explicit Client(const ClientOptions& options);
  /// Leaves.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Declarations. Fields are matched to the server's by name.

  /// The entities that the server lets this client see. Declare the components to read on it.
  [[nodiscard]] Replica& replica();
  [[nodiscard]] const Replica& replica() const;
  /// Declares the struct that `setInput` takes.
  template <class T>
  void input(const Fields<T>& fields) {
    input<T>("input", fields);
  }
  /// The same for one of a game's several inputs.
  template <class T>
  void input(std::string name, const Fields<T>& fields) {
    addInput(declare<T>(std::move(name), fields), std::make_shared<T>());
  }
  /// Declares a message, to `send` or to hear with `onMessage`.
  template <class T>
  void message(std::string name, const Fields<T>& fields = {}) {
    addMessage(declare<T>(std::move(name), fields));
  }
  /// Declares a request and its answer, for `ask`.
  template <class T, class Answer>
  void request(const std::string& name, const Fields<T>& fields, const Fields<Answer>& answerFields) {
    addMessage(declare<T>(name, fields));
    addMessage(declare<Answer>(name + "_reply", answerFields));
  }

  // The session.

  /// Asks for a seat, after leaving any that it has. To come back after a restart, set `options.resume`.
  void join(const JoinOptions& options);
  /// Takes a seat that the game's backend reserved, with the ticket from that reply.
  void connect(std::string_view ticket);
  /// Goes to another match of the same server, on the same connection. On failure it stays where it is.
  void move(const JoinOptions& options, std::function<void(const Outcome<JoinReply>&)> done = {});
  /// Gives up the seat. Reliable messages still under way are delivered if `poll` goes on for a moment.
  void leave();
  /// Lets go of the connection without a word, so that the seat stays for `session().resume`.
  void disconnect();
  /// Takes in packets, runs the callbacks and sends. Call it each frame, with
  /// `std::chrono::steady_clock::now()`.
  void poll(transport::Time now);

  [[nodiscard]] ClientState state() const;
  /// The match, the player and the resume secret, from the first `onJoined` on.
  [[nodiscard]] const control::Joined& session() const;
  /// The last answer to a join, which holds a party's code.
  [[nodiscard]] const JoinReply& joinReply() const;
  /// Whether the match waits for players, runs or is paused.
  [[nodiscard]] MatchState matchState() const { return session().state; }
  /// Why the state is `Ended`.
  [[nodiscard]] const Ending& ending() const;
  /// Null until the first `onJoined`. A resume can bring another; the one before lasts until the next join.
  [[nodiscard]] const Schema* schema() const;
  [[nodiscard]] std::uint32_t ticksPerSecond() const;
  /// Game seconds in a real second: 1, or less while the server cannot keep up with the match.
  [[nodiscard]] double pace() const;
  /// Ticks from one snapshot to the next. A match that cannot keep up raises it before it lowers its pace.
  [[nodiscard]] std::uint32_t snapshotInterval() const;

  /// After a join, a resume or a move. Each brings a new resume secret.
  void onJoined(std::function<void(const control::Joined&)> callback);
  /// At each change of `state()`.
  void onState(std::function<void(ClientState)> callback);
  /// When it changes within a match. The first is in `onJoined`.
  void onMatchState(std::function<void(MatchState)> callback);
  /// For each tick of which a snapshot arrives in order, once its first datagram is in the replica.
  void onSnapshot(std::function<void(const SnapshotInfo&)> callback);

  // Input. The client takes one each tick, and sends them about 30 times a second.

  /// Holds until the next call. A button that is down for less than a tick still counts for one.
  template <class T>
  void setInput(const T& value) {
    *static_cast<T*>(heldInput(typeid(T))) = value;
    inputChanged(typeid(T));
  }
  /// The held input, to set by name. Null unless it is playing a match that takes input.
  [[nodiscard]] Record* inputRecord();
  /// After setting it between ticks: keeps a press that may be over before the next one.
  void inputRecordChanged();
  /// Just before input `number` is taken. `sends` is true when a packet follows it.
  void onTick(std::function<void(std::uint64_t number, bool sends)> callback);
  /// Runs the input clock faster or slower than the server's tick, from 0.1 to 10 times.
  void setTickRateScale(double scale);
  /// The tick on screen, which inputs and messages carry. By default, the newest snapshot's.
  void setViewTick(std::optional<double> tick);

  // What `Interpolation` and `Prediction` build on.

  /// Sets `ClientOptions::predicts`. Throws once the client has joined.
  void requestPrediction();
  /// Throws if the type was not declared with `input`.
  [[nodiscard]] const Declaration& inputDeclaration(const std::type_info& type) const;
  /// Each input as it is taken, in the words that the server will apply.
  void onInput(std::function<void(std::uint64_t number, std::span<const Word> input)> callback);
  /// Each message, in a form that can be kept.
  void onReceived(std::function<void(const std::shared_ptr<const ReceivedMessage>&)> callback);
  /// Turns `callback(const T&)`, or one that takes the tick too, into one for every message.
  template <class T, class Callback>
  auto messageHandler(Callback callback) const {
    return [this, body = std::move(callback)](const Record& message, std::uint64_t tick) mutable {
      if (!isDeclaredAs(message, typeid(T))) return;
      if constexpr (std::is_invocable_v<Callback&, const T&>) {
        body(read<T>(message));
      } else {
        body(read<T>(message), tick);
      }
    };
  }
  /// A resume has found a server with another schema. The replica is empty, and the old one still holds.
  void beforeNewSchema(std::function<void()> callback);
  /// At the end of each `poll`.
  void onPolled(std::function<void(transport::Time now)> callback);
  /// A time near the last `poll`, on a clock that runs at `pace()`.
  [[nodiscard]] transport::Time matchTime(transport::Time real) const;
  /// How far the last `poll` was from one input to the next, from 0 up to 1.
  [[nodiscard]] double tickFraction() const;

  // Messages. Sending gives false when the client has no seat, or too much is waiting to be sent. In a
  // handler, `replica().find` gives each entity that its message names.

  /// Sends a declared message. A reliable one waits through a resume.
  template <class T>
  bool send(const T& message) {
    return send(typeid(T), &message, {});
  }
  /// `done` is called once: with the answer, the server's refusal, a timeout, a move or the end.
  template <class Answer, class T>
  void ask(const T& request, std::function<void(const Outcome<Answer>&)> done) {
    send(typeid(T), &request, [this, body = std::move(done)](const Outcome<const Record*>& answer) {
      if (!answer) return body(answer.error());
      body(read<Answer>(**answer));
    });
  }
  /// `callback(const T&)`; a second parameter gets the tick in which it was sent.
  template <class T, class Callback>
  void onMessage(Callback callback) {
    onMessage(messageHandler<T>(std::move(callback)));
  }

  /// By name: an empty message to fill in. Throws unless the server's schema has it.
  [[nodiscard]] Record newMessage(std::string_view name) const;
  using RecordAnswer = std::function<void(const Outcome<const Record*>&)>;
  /// `done` is for a request.
  bool sendRecord(const Record& message, RecordAnswer done = {});
  /// Every message, declared here or not.
  void onMessage(std::function<void(const Record&, std::uint64_t tick)> callback);
  /// A reliable message did not reach the game, as when it was over the rate limit; or may not have, because
  /// the session ended before the server confirmed it. Those are the last ones sent, and are told in
  /// order.
  void onRefused(std::function<void(const std::string& message, const std::string& reason)> callback);

  // The link.

  /// Simulates these conditions in each direction from now on.
  void setLink(const transport::LinkConditions& conditions);
  void setLink(const transport::LinkConditions& up, const transport::LinkConditions& down);
  /// The round trip and loss, as measured.
  [[nodiscard]] transport::LinkStats linkStats() const;
  /// Of the newest connection or join.
  [[nodiscard]] TransportKind transportInUse() const;
  /// The header of the newest snapshot.
  [[nodiscard]] const SnapshotInfo& lastSnapshot() const;
  [[nodiscard]] ClientStats stats() const;

 private:
  friend class MemoryList;

  template <class T>
  T read(const Record& message) const {
    T value{};
    read(message, typeid(T), &value);
    return value;
  }

  void addInput(Declaration declaration, std::shared_ptr<void> held);
  void addMessage(Declaration declaration);
  void* heldInput(const std::type_info& type);
  void inputChanged(const std::type_info& type);
  bool send(const std::type_info& type, const void* message, RecordAnswer done);
  [[nodiscard]] bool isDeclaredAs(const Record& message, const std::type_info& type) const;
  void read(const Record& message, const std::type_info& type, void* value) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood
