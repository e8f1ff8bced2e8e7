#include "host/dots.hpp"
#include "netcode/probes.hpp"
#include "support/heap.hpp"

namespace dots {
namespace {

using Memory = DotsTest;

TEST_F(Memory, AWarmTickAllocatesNothingOnTheServerOrInAClient) {
  struct Ping {};
  game.message<Ping>("ping", {}, {.perSecond = 100});
  declareMore = [](mw::Client& client) { client.message<Ping>("ping"); };
  int pings = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Ping>([&](mw::Player& from, const Ping& ping) { ++pings, from.send(ping); });
  });
  options.link = {.delay = 50ms};
  for (int count = 0; count < 8; ++count) {
    mw::Client& client = join("p");
    client.setInput(Steer{1});
    client.onTick([&client](std::uint64_t number, bool) { number % 4 == 0 && client.send(Ping{}); });
  }
  server().run(30s);
  const std::int64_t before = heap::allocations();
  pings = 0;
  server().run(5s);
  EXPECT_EQ(heap::allocations() - before, 0);
  EXPECT_EQ(pings, 600);
}

TEST_F(Memory, MatchesThatComeAndGoLeaveNothingBehind) {
  addType("dots", {.seats = 2});
  const auto playRound = [&] {
    std::vector<mw::Client*> clients;
    for (int count = 0; count < 40; ++count) clients.emplace_back(&addClient())->join({.match = "dots"});
    server().run(400ms);
    for (mw::Client* client : clients) server().removeClient(*client);
    server().run(12s);
    events = {};
    server().clearLog();
  };
  for (int round = 0; round < 3; ++round) playRound();
  const std::int64_t before = heap::liveBytes();
  for (int round = 0; round < 10; ++round) playRound();
  EXPECT_EQ(count(Count::Connects), 13U * 40);
  EXPECT_EQ(host().stats().matchesClosed[EndReason::Empty], 13U * 20);
  EXPECT_LT(heap::liveBytes() - before, 200 * 8) << "less than a pointer for each match";
}

}  // namespace
}  // namespace dots

namespace netcode {
namespace {

using NetcodeMemory = Probes;

TEST_F(NetcodeMemory, WarmInterpolationAndPredictionAllocateNothing) {
  // Callbacks run in the order they were added, so two rounds of them bracket those under test.
  std::int64_t inside = 0, before = 0;
  const auto onEveryEvent = [this](auto callback) {
    client->onInput(callback);
    client->onSnapshot(callback);
    client->onPolled(callback);
    client->replica().onDespawn(callback);
  };
  start(steadyLink);
  onEveryEvent([&](const auto&...) { before = heap::allocations(); });
  const mw::Interpolation view{*client};
  const mw::Prediction<Push, Cart> own{*client, [](Cart& at, const Push& push, auto&) { roll(at, push); }};
  onEveryEvent([&](const auto&...) { inside += heap::allocations() - before; });
  join();
  client->setInput(Push{1});
  const auto churn = [this] {
    for (int round = 0; round < 40; ++round) {
      const mw::Entity pellet = match().world().spawn(Pellet{round});
      cart().x += 1;
      server->tick(12);
      match().world().despawn(pellet);
    }
  };
  churn();
  EXPECT_GT(std::exchange(inside, 0), 0U);
  churn();
  EXPECT_EQ(inside, 0);
  EXPECT_GT(own.stats().corrections, 70U);
}

}  // namespace
}  // namespace netcode
