#include "matchwood/testing/test_server.hpp"

#include <unordered_map>

#include "log_capture.hpp"
#include "matchwood/server/state_folder.hpp"
#include "matchwood/testing/lockstep.hpp"
#include "peer.hpp"

namespace matchwood::testing {
namespace {

constexpr transport::Time startTime{std::chrono::hours{1}};
constexpr std::chrono::seconds joinPatience{60};

struct Guest {
  std::shared_ptr<Peer> peer;
  std::unique_ptr<Client> client;  ///< Null once it is removed, while its last datagrams travel.
  bool decodes = true;
  bool frozen = false;
};

}  // namespace

struct TestServer::State final : transport::DatagramSink {
  State(const Game& first, TestOptions given)
      : game(&first),
        options(std::move(given)),
        capture(options.printErrors),
        seeds(options.seed),
        lockstep(std::vector<DatagramSink*>(options.workers, this)) {
    const auto timestep = transport::Duration{std::chrono::seconds{1}} / first.ticksPerSecond();
    if (options.frame <= transport::Duration{}) options.frame = timestep;
    nextFrame = startTime + timestep / 2;
    options.host.publicAddresses = {transport::Address::v4({192, 0, 2, 1}, 7777)};
    options.host.clock = [this] { return clock.now(); };
    options.host.workers = options.workers;
    options.host.crew = &lockstep.crew();
    options.host.runTurn = [this](const auto& turn) {
      const VirtualClock::Turn timed;
      lockstep.runTurn(turn);
    };
    start(false);
  }

  void start(bool watching) {
    if (!options.state.empty()) {
      folder.emplace(*game, StateOptions{.folder = options.state, .build = build, .startAgain = watching});
      options.host.journals = &folder->journals();
    }
    options.host.seed = seeds();
    host.emplace(*game, options.host, this, clock.now());
    isDead = false;
  }

  void send(const transport::Datagram& datagram) override {
    const auto found = guests.find(Peer::numberOf(datagram.to));
    if (found != guests.end() && !isDead) found->second.peer->deliver(datagram);
  }

  Guest& guestOf(const Client& client) {
    const auto found = numbers.find(&client);
    if (found == numbers.end()) throw std::invalid_argument("the client is not one of this TestServer's");
    return guests.at(found->second);
  }

  [[nodiscard]] transport::Time nextTick() const { return std::max(host->nextDeadline(), stalledUntil); }
  [[nodiscard]] transport::Time nextEvent() const { return std::min(nextFrame, nextTick()); }

  /// The clients' next frame or the server's next tick, whichever comes first.
  void step() {
    clock.advanceTo(nextEvent());
    if (nextFrame <= nextTick()) {
      pollClients();
    } else {
      receiveAndTick();
    }
  }

  void pollClients() {
    nextFrame += options.frame;
    for (auto& [number, guest] : guests) {
      if (guest.client && !guest.frozen) guest.client->poll(clock.now());
    }
  }

  void receiveAndTick() {
    for (auto next = guests.begin(); next != guests.end();) {
      next->second.peer->serveStreams(options.host.connectionTimeout);
      transport::LinkSimulator& up = next->second.peer->up;
      while (const std::optional<transport::Datagram> datagram = up.receive(clock.now())) {
        if (tap) tap(*datagram);
        host->receive(*datagram, clock.now());
      }
      next = !next->second.client && up.inFlight() == 0 ? guests.erase(next) : std::next(next);
    }
    if (lockstep.tickIfDue(*host, clock.now())) ++ticks;
    if (options.host.jobThreads == 0 && !jobsHeld) host->runJobs();
  }

  const Game* game;
  std::uint64_t build = 1;
  bool isDead = false;
  TestOptions options;
  LogCapture capture;
  Random seeds;
  Lockstep lockstep;
  VirtualClock clock{startTime};
  transport::Time nextFrame, stalledUntil;
  std::map<std::uint32_t, Guest> guests;
  std::unordered_map<const Client*, std::uint32_t> numbers;
  std::optional<StateFolder> folder;
  std::optional<Host> host;
  std::function<void(const transport::Datagram&)> tap;
  std::uint32_t guestsNumbered = 0;
  std::uint64_t ticks = 0;
  bool jobsHeld = false;
};

TestServer::TestServer(const Game& game, TestOptions options)
    : state_(std::make_unique<State>(game, std::move(options))) {}

// Matches close first, while their hooks can still use this object. A client's last request needs the host.
TestServer::~TestServer() {
  state_->host->closeNow();
  for (auto& [number, guest] : state_->guests) guest.client.reset();
  state_->host.reset();
}

Client& TestServer::addClient(ClientOptions options) {
  const std::uint32_t number = ++state_->guestsNumbered;
  Guest& guest = state_->guests[number];
  guest.peer = std::make_shared<Peer>(host(), state_->clock, number, state_->options.link, state_->seeds());
  guest.peer->serverStalledUntil = state_->stalledUntil;
  guest.decodes = options.decode;
  options.io = guest.peer;
  if (!options.http) options.http = guest.peer;
  guest.client = std::make_unique<Client>(std::move(options));
  state_->numbers[guest.client.get()] = number;
  return *guest.client;
}

void TestServer::removeClient(Client& client) {
  Guest& guest = state_->guestOf(client);
  state_->numbers.erase(&client);
  guest.client.reset();
}

Client& TestServer::join(Client& client, const JoinOptions& options) {
  const bool decodes = state_->guestOf(client).decodes;
  const std::uint64_t snapshots = client.stats().snapshots;
  client.join(options);
  const auto settled = [&] {
    if (client.state() != ClientState::Playing) return client.state() == ClientState::Ended;
    return client.stats().snapshots > snapshots && (!decodes || client.replica().synced());
  };
  if (!runUntil(settled, joinPatience)) throw std::runtime_error("the join did not finish in a minute");
  if (client.state() == ClientState::Ended) {
    throw std::runtime_error("the client ended with \"" + std::string{name(client.ending().reason)} +
                             "\": " + client.ending().message);
  }
  return client;
}

void TestServer::run(transport::Duration duration) {
  const transport::Time end = now() + duration;
  while (now() < end && state_->nextEvent() <= end) state_->step();
  state_->clock.advanceTo(end);
}

void TestServer::tick(std::uint64_t count) {
  for (const std::uint64_t end = state_->ticks + count; state_->ticks < end;) state_->step();
}

bool TestServer::runUntil(const std::function<bool()>& done, transport::Duration limit) {
  for (const transport::Time end = now() + limit; !done(); state_->step()) {
    if (now() >= end) return false;
  }
  return true;
}

transport::Time TestServer::now() const { return state_->clock.now(); }

void TestServer::spend(transport::Duration duration) { state_->clock.spend(duration); }

void TestServer::setLink(const Client& client, const transport::LinkConditions& conditions) {
  uplink(client).setConditions(conditions);
  downlink(client).setConditions(conditions);
}

transport::LinkSimulator& TestServer::uplink(const Client& client) {
  return state_->guestOf(client).peer->up;
}
transport::LinkSimulator& TestServer::downlink(const Client& client) {
  return state_->guestOf(client).peer->down;
}

void TestServer::blackout(const Client& client, transport::Duration duration) {
  uplink(client).blackout(now(), now() + duration);
  downlink(client).blackout(now(), now() + duration);
  state_->guestOf(client).peer->offlineUntil = now() + duration;
}

void TestServer::blockUdp(const Client& client, bool blocked) {
  state_->guestOf(client).peer->blocksUdp = blocked;
}
void TestServer::changePort(const Client& client) { state_->guestOf(client).peer->changeAddress(false); }
void TestServer::changeAddress(const Client& client) { state_->guestOf(client).peer->changeAddress(true); }

void TestServer::stall(transport::Duration duration) {
  state_->stalledUntil = now() + duration;
  for (auto& [number, guest] : state_->guests) guest.peer->serverStalledUntil = state_->stalledUntil;
}

void TestServer::restart(const Restart& how) {
  State& state = *state_;
  if (!state.folder) throw std::logic_error("a restart needs TestOptions::state");
  if (how.planned) {
    host().park();
    while (!host().finished()) state.step();
  }
  how.planned ? state.folder->stop() : state.folder->cut();
  state.isDead = true;
  host().park();
  state.host.reset();
  state.folder.reset();
  if (how.meanwhile) how.meanwhile();
  if (how.into) {
    state.game = how.into;
    ++state.build;
  }
  state.start(how.watching);
  stall(how.down);
}

void TestServer::loseHttpReplies(const Client& client, std::size_t count) {
  state_->guestOf(client).peer->repliesToLose = count;
}

void TestServer::freeze(const Client& client, bool frozen) { state_->guestOf(client).frozen = frozen; }
void TestServer::holdJobs(bool held) { state_->jobsHeld = held; }
void TestServer::onDatagram(std::function<void(const transport::Datagram&)> callback) {
  state_->tap = std::move(callback);
}

Host& TestServer::host() { return *state_->host; }

Match& TestServer::matchOf(const Client& client) {
  Match* match = host().find(client.session().matchId);
  if (!match) throw std::runtime_error("the client is in no match");
  return *match;
}

Player& TestServer::playerOf(const Client& client) {
  Player* player = matchOf(client).player(client.session().player);
  if (!player) throw std::runtime_error("the client's player has left its match");
  return *player;
}

NetId TestServer::netIdOf(const Match& match, Entity entity) { return host().netId(match.id(), entity); }

Outcome<JoinReply> TestServer::reserve(JoinRequest request) {
  const auto outcome = std::make_shared<std::optional<Outcome<JoinReply>>>();
  host().join(std::move(request), now(),
              [outcome](Outcome<JoinReply> given) { *outcome = std::move(given); });
  if (!runUntil([&] { return outcome->has_value(); }, joinPatience)) {
    throw std::runtime_error("the join was not answered in a minute");
  }
  return **outcome;
}

std::string TestServer::log() const { return state_->capture.text(); }
void TestServer::clearLog() { state_->capture.clear(); }

}  // namespace matchwood::testing
