// The server's workers as the crew of a match.
#include "process/workers.hpp"

#include <gtest/gtest.h>

#include <matchwood/server/game.hpp>
#include <matchwood/server/match.hpp>

#include "match/whereabouts.hpp"
#include "support/meeting.hpp"

namespace matchwood::serving {
namespace {

struct Pebble {
  std::string match;
};

/// Makes one match, and ends when told to.
struct OneMatch final : Workers::Duties {
  OneMatch(Host& its, const std::atomic<bool>& over) : host(its), isOver(over) {}

  std::optional<transport::Time> serve() override {
    const transport::Time now = transport::Time::clock::now();
    if (!std::exchange(hasCreated, true)) static_cast<void>(host.create({.match = "beach"}, now));
    host.settle(now);
    host.beginTick(now);
    return isOver || now > patience ? std::nullopt : std::optional{now + std::chrono::milliseconds{1}};
  }
  void sleepUntil(transport::Time time) override { std::this_thread::sleep_until(time); }

  Host& host;
  const std::atomic<bool>& isOver;
  bool hasCreated = false;
  transport::Time patience = transport::Time::clock::now() + std::chrono::seconds{30};
};

TEST(Workers, ShareAMatchsParallelLoopAndNameTheMatchOnEachThread) {
  Meeting meeting{3};
  std::atomic<bool> isOver = false;
  Game game{"pebbles"};
  game.match("beach", {.minPlayers = 0}, [&](Match& match) {
    match.world().spawnMany(3, Pebble{});
    match.world().registerSystem([&](Query<Pebble> pebbles) {
      const auto visit = [&](Pebble& pebble) {
        meeting.attend();
        if (const auto* where = hosting::Whereabouts::current()) pebble.match = where->match;
        EXPECT_THROW(match.close(), EcsError);
      };
      pebbles.parallelEach(visit, 1);
      pebbles.each([&](const Pebble& pebble) { EXPECT_EQ(pebble.match, match.setup().id); });
      isOver = true;
    });
  });

  UdpPort port{transport::Address::v4({127, 0, 0, 1}, 0), 3};
  transport::SendBatch sent{port.socket()};
  Workers workers{3, port, std::chrono::milliseconds{16}};
  HostOptions options{.publicAddresses = {port.localAddress()}, .hangTimeout = {}, .workers = 3};
  options.runTurn = std::bind_front(&Workers::runTurn, &workers);
  options.crew = &workers;
  Host host{game, options, &sent, transport::Time::clock::now()};
  OneMatch duties{host, isOver};
  EXPECT_TRUE(workers.run(host, duties));
  EXPECT_EQ(meeting.size(), 3U);
}

}  // namespace
}  // namespace matchwood::serving
