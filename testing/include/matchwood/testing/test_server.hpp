// A server and any number of real clients inside one test: no sockets, a virtual clock, and seeded links.
//
//   mw::testing::TestServer server{game, {.link = {.delay = 50ms, .loss = 0.05}}};
//   mw::Client& ann = server.addClient();
//   ann.input<Steer>(steerFields);
//   server.join(ann, {.match = "dots"});
//   ann.setInput(Steer{1, 0});
//   server.run(2s);
//
// It works with any test framework. Nothing happens between calls.
#pragma once

#include <filesystem>

#include "matchwood/client/client.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/host.hpp"

namespace matchwood::testing {

/// For a `TestServer`.
struct TestOptions {
  std::uint64_t seed = 1;          ///< Of matches and links.
  transport::LinkConditions link;  ///< Of each client, in each direction.
  /// The harness sets the address, clock and seed. Jobs run after each tick, unless it is given threads.
  HostOptions host{.jobThreads = 0};
  std::size_t workers = 1;
  transport::Duration frame{};  ///< Between the clients' polls. By default, one timestep.
  bool printErrors = true;      ///< Whether warnings and errors of the log also go to stderr.
  std::filesystem::path state;  ///< A folder in which matches outlive `restart`.
};

struct Restart {
  bool planned = false;             ///< As by SIGUSR2. Otherwise the server is killed.
  transport::Duration down{};       ///< For which nothing answers.
  const Game* into = nullptr;       ///< Another build of the game, which must outlive the server.
  bool watching = false;            ///< As under --watch.
  std::function<void()> meanwhile;  ///< Runs while no server has the folder.
};

class TestServer {
 public:
  /// The game must outlive it.
  explicit TestServer(const Game& game, TestOptions options = {});
  ~TestServer();
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;

  /// A client that has yet to join. The server owns and polls it.
  Client& addClient(ClientOptions options = {});
  /// Destroys a client, which leaves as it goes.
  void removeClient(Client& client);
  /// Joins, and runs until the client has the match's state. Throws, with the reason, if it ends instead.
  Client& join(Client& client, const JoinOptions& options);
  /// The same with a new client, which reads by name since it has declared nothing.
  Client& join(const JoinOptions& options) { return join(addClient(), options); }

  // Time.

  /// Lets this much virtual time pass, for the server and every client.
  void run(transport::Duration duration);
  /// Runs until the server has ticked this many times.
  void tick(std::uint64_t count = 1);
  /// False if `done` is still false after `limit`.
  [[nodiscard]] bool runUntil(const std::function<bool()>& done,
                              transport::Duration limit = std::chrono::seconds{10});
  [[nodiscard]] transport::Time now() const;
  /// For game code under test: lets time pass, as if it had been working. Other matches do not wait.
  void spend(transport::Duration duration);

  // Trouble.

  /// From now on, in each direction.
  void setLink(const Client& client, const transport::LinkConditions& conditions);
  /// For one direction, or a blackout of only that.
  transport::LinkSimulator& uplink(const Client& client);
  transport::LinkSimulator& downlink(const Client& client);
  /// From now on for this long, nothing passes either way: no datagrams, HTTP or WebSockets.
  void blackout(const Client& client, transport::Duration duration);
  /// No datagram passes either way, while HTTP and WebSockets do.
  void blockUdp(const Client& client, bool blocked = true);
  /// The client gets another source port, as from a NAT, or another IP address, and is not told. What is on
  /// its way to the old one is lost, and an open WebSocket falls silent.
  void changePort(const Client& client);
  void changeAddress(const Client& client);
  /// From now on for this long the whole server stands still, while its clients go on.
  void stall(transport::Duration duration);
  /// Ends the server, and starts another on its `state` folder. Matches come back as time runs.
  void restart(const Restart& how = {});
  /// The client's next HTTP requests reach the server, and their replies are lost.
  void loseHttpReplies(const Client& client, std::size_t count);
  /// A frozen client is not polled.
  void freeze(const Client& client, bool frozen = true);
  /// While held, jobs wait, as they would on a slow disk.
  void holdJobs(bool held = true);
  /// Shows each datagram as it reaches the server.
  void onDatagram(std::function<void(const transport::Datagram&)> callback);

  // The server's side.

  [[nodiscard]] Host& host();
  /// The match that a client is in. Throws if there is none.
  [[nodiscard]] Match& matchOf(const Client& client);
  /// The server's side of a client.
  [[nodiscard]] Player& playerOf(const Client& client);
  /// The id by which clients know an entity of that match.
  [[nodiscard]] NetId netIdOf(const Match& match, Entity entity);
  /// Asks for a seat without a client, as a backend does, and runs until the answer comes.
  Outcome<JoinReply> reserve(JoinRequest request);
  /// The last megabyte or so of the log, at every level.
  [[nodiscard]] std::string log() const;
  void clearLog();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood::testing
