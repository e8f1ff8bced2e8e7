// Small matches without sockets: the CPU for each among few and among many, how much each holds, and what is
// left when they are gone. `matches-bench cpu` gives the first, and `matches-bench` the rest.
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>

#include "matchwood/testing/test_server.hpp"
#include "socketless.hpp"

namespace {

namespace mw = matchwood;
using namespace std::chrono_literals;

// The game of examples/minimal, which is a program and cannot be linked.
struct Position {
  float x = 100, y = 100;
};
struct Steer {
  float dx = 0, dy = 0;
};

mw::Game makeMinimal() {
  mw::Game game{"minimal"};
  game.replicate<Position>("position", {mw::field("x", &Position::x).range(0, 200).step(0.01),
                                        mw::field("y", &Position::y).range(0, 200).step(0.01)});
  game.input<Steer>({mw::field("dx", &Steer::dx).range(-1, 1), mw::field("dy", &Steer::dy).range(-1, 1)});
  game.match("minimal", {.seats = 2}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(Position{}); });
    match.world().registerSystem("move", [](mw::Query<Position, const Steer> dots, const mw::Time& time) {
      dots.each([&](Position& at, const Steer& steer) {
        at.x = std::clamp(at.x + steer.dx * 10 * time.delta, 0.0F, 200.0F);
        at.y = std::clamp(at.y + steer.dy * 10 * time.delta, 0.0F, 200.0F);
      });
    });
  });
  return game;
}

double heapKilobytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1000;
}

/// Fills that many matches with two moving players each, and plays them.
std::vector<mw::Client*> play(mw::testing::TestServer& server, std::size_t matches,
                              mw::transport::Duration time) {
  std::vector<mw::Client*> clients;
  while (clients.size() < 2 * matches) {
    mw::Client& client = *clients.emplace_back(&server.addClient());
    client.onJoined([&client](const auto&) { (*client.inputRecord())["dx"].set(1); });
    client.join({.match = "minimal"});
  }
  server.run(time);
  const bool moving = std::ranges::all_of(clients, [](const mw::Client* client) {
    const auto entities = client->replica().entities();
    return entities.size() == 2 && (*entities[0])["position"]["x"].number() > 100;
  });
  if (!moving || server.host().stats().matches != matches)
    throw std::runtime_error("not every match was played");
  server.clearLog();
  return clients;
}

void measureHeld(const mw::Game& game) {
  constexpr std::size_t matches = 5'000;
  const double before = heapKilobytes();
  mw::testing::TestServer server{game};
  const std::vector<mw::Client*> clients = play(server, matches, 3s);
  const double withClients = heapKilobytes();
  // The clients go without a word, and the server holds their connections for seconds more.
  for (mw::Client* client : clients) {
    client->disconnect();
    server.removeClient(*client);
  }
  server.tick(2);
  std::printf(
      "%zu matches, %zu players: %.1f kB each on the server, %.1f kB with both clients and their links\n",
      server.host().stats().matches, server.host().stats().players, (heapKilobytes() - before) / matches,
      (withClients - before) / matches);
}

void measureChurn(const mw::Game& game) {
  mw::testing::TestServer server{game};
  for (int round = 1; round <= 110; ++round) {
    for (mw::Client* client : play(server, 100, 500ms)) server.removeClient(*client);
    server.run(12s);  // until the tickets are forgotten
    server.clearLog();
    if (round % 50 != 10) continue;
    std::printf("after %ju matches were created, played and unloaded: %.0f kB of heap\n",
                std::uintmax_t{server.host().stats().matchesClosed[mw::EndReason::Empty]}, heapKilobytes());
  }
}

/// The two hosts take turns, so that a machine whose speed drifts is fair to both.
void measureTime(const mw::Game& game) {
  constexpr std::array<int, 2> sizes{1'000, 10'000};
  spdlog::set_level(spdlog::level::warn);
  std::vector<std::unique_ptr<socketless::Bench>> benches;
  for (const int matches : sizes) {
    socketless::Bench& bench = *benches.emplace_back(std::make_unique<socketless::Bench>(game, 1, 0, false));
    for (int count = 0; count < 2 * matches; ++count) {
      bench.addBot("minimal", {"dx", "dy"});
      if (count % (matches / 4 + 1) == 0) bench.run(1);  // so that bots send on different ticks
    }
    bench.run(70);
    if (std::cmp_not_equal(bench.host.stats().players, 2 * matches))
      throw std::runtime_error("not all joined");
  }
  std::array<std::vector<double>, sizes.size()> microseconds;
  for (int round = 0; round < 7; ++round) {
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const int ticks = 100'000 / sizes[index];
      benches[index]->run(2);  // until it has the cache again
      microseconds[index].push_back(1e6 * benches[index]->run(ticks) / ticks / sizes[index]);
    }
  }
  for (std::vector<double>& rounds : microseconds) std::ranges::sort(rounds);
  const double few = microseconds[0][3], many = microseconds[1][3];
  std::printf("A match's tick: %.2f us among 1,000 and %.2f us among 10,000, which is %.2f times\n", few,
              many, many / few);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const mw::Game game = makeMinimal();
  if (argc > 1) return measureTime(game), 0;
  measureChurn(game);
  measureHeld(game);
}
