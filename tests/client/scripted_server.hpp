// A server in memory that says only what a test tells it to, over a WebSocket. Once it has greeted a client
// it plays a small match at the pace of its last status: a cart that rolls by the client's input.
#pragma once

#include "matchwood/client/client.hpp"
#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/replication/replicator.hpp"
#include "matchwood/transport/message_stream.hpp"

namespace carts {

namespace mw = matchwood;

inline constexpr std::uint32_t ticksPerSecond = 50;
inline constexpr std::chrono::milliseconds frame{10};

struct Cart {
  float x = 0;
  int shots = 0;
};
struct Pellet {
  int serial = 0;
};
struct Spot {
  float x = 0, y = 0, heading = 0;
};
struct Raft {};
struct Push {
  int dx = 0;
  bool fire = false;
};

/// In the first build's order. Each starts with "n": an entity in `Boom`, and a byte in the others. A `Level`
/// is so large that it comes in three pieces, one in each frame.
enum MessageType : std::uint16_t { Say, News, Blip, Buy, BuyReply, Boom, Level };

class ScriptedServer final : public mw::Http {
 public:
  ScriptedServer();
  ~ScriptedServer() override;

  std::unique_ptr<mw::HttpCall> post(const std::string& url, std::string json) override;
  std::unique_ptr<mw::transport::ByteStream> connect(const std::string& url) override;

  /// Answers the join that waits: with a seat, or with that error.
  void reply(std::optional<mw::ErrorCode> error = {}, const std::string& url = {});
  /// Becomes the next build, whose schema has more in it and other numbers. In a `breaking` one, the input
  /// has lost a field.
  void rebuild(bool breaking = false);
  /// Starts the match again, with its first tick and epoch.
  void startAgain();
  /// Greetings from here on are as a restored server repeats them.
  void blankSecrets() { blanksSecrets_ = true; }
  void welcome();
  /// Starts a match, or a new epoch of the same one if the greeting says `resumed`. It fills in the numbers.
  void greet(mw::control::Joined joined);
  void send(const mw::control::Message& message);
  void send(mw::MessageKind kind, MessageType type, std::uint16_t request, std::uint8_t n);
  /// Sends a `Boom` that names a pellet which no snapshot ever has.
  void sendBoom(std::uint8_t serial);
  /// Runs one more tick, and sends its state as messages.
  void sendLastState();
  /// Sends the status, and runs the match by it.
  void change(const mw::control::Status& status);
  /// Ends the connection without a word.
  void drop();
  /// Acknowledges nothing more on this connection.
  void goDeaf();
  /// Loses all that it sends on this connection.
  void goMute();

  void pushCart(float distance);
  void spawnPellet(int serial);
  void despawnPellet();
  /// Before the welcome: becomes a build with a stage, whose match has a walker and a raft.
  void setStage();
  /// "give" and "take" its ownership, "shove" it, "hide" it, "show" it, or "sink" it.
  void handleRaft(const std::string& verb);

  /// The ticks that are due after one more frame, the client's poll, and then what that sent.
  void runFrame(mw::Client& client);

  [[nodiscard]] std::chrono::milliseconds elapsed() const { return elapsed_; }
  /// Inputs that have arrived and are not yet applied.
  [[nodiscard]] std::uint64_t waitingInputs() const;
  /// Ticks that found no input, after the first came.
  [[nodiscard]] std::uint64_t missedInputs() const { return missed_; }
  /// What the client has sent since the last call, in words.
  std::vector<std::string> takeHeard();
  /// A line for each reply, packet and drop: the time of the poll that finds it, its kind, and its content.
  [[nodiscard]] const std::string& recording() const { return recording_; }

 private:
  struct Build;
  struct Match;
  struct Peer;
  /// The reliable messages, which last from a join through all of its resumes.
  struct Seat {
    mw::transport::OutgoingMessages out;
    mw::transport::IncomingMessages in{0};
    std::optional<std::uint32_t> clientsStream;
    std::uint16_t lastRequest = 0;
  };

  [[nodiscard]] mw::transport::Time now() const { return mw::transport::Time{} + elapsed_; }
  [[nodiscard]] const mw::Schema& schema() const;
  void record(std::chrono::milliseconds time, const std::string& text);
  [[nodiscard]] mw::MessageHeader headerOf(mw::MessageKind kind, MessageType type,
                                           std::uint16_t request) const;
  void tick();
  void sendPacket(mw::EnvelopeHeader header, mw::transport::Bytes pages);
  void read();
  void take(const mw::Envelope& envelope);
  void hear(const mw::control::Hello& hello);
  void hear(mw::transport::Bytes message);

  std::chrono::milliseconds elapsed_{0};
  std::shared_ptr<std::optional<mw::HttpResponse>> response_;
  std::unique_ptr<Build> build_;
  std::unique_ptr<Match> match_;
  std::unique_ptr<Peer> peer_;
  Seat seat_;
  bool resuming_ = false;  // by the last join
  bool blanksSecrets_ = false;
  std::uint64_t epoch_ = 0;
  std::uint64_t missed_ = 0;
  int secrets_ = 0;
  std::vector<std::string> heard_;
  std::string recording_;
};

/// For a client of that server.
mw::ClientOptions optionsFor(const std::shared_ptr<ScriptedServer>& server);

}  // namespace carts
