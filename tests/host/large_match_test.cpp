// A match with enough players to spread its capture, views and sending over threads.
#include <thread>

#include "host/dots.hpp"

namespace crowd {
namespace {

using namespace dots;

constexpr std::size_t players = 70;

struct Purse {
  int coins = 0;
};
struct Friend {
  mw::Entity other;
};
struct Ledger {
  std::vector<std::uint8_t> lines;
};

/// Has all that clients share: public pages with secrets and hidden references, a team's, and a stream.
class Crowd : public DotsTest {
 public:
  explicit Crowd(std::size_t workers, int walkers, bool hasRule) {
    game.replicate<Purse>("purse", {mw::field("coins", &Purse::coins)}, mw::Audience::Owner);
    game.replicate<Friend>("friend", {mw::field("other", &Friend::other)});
    game.replicate<Ledger>("ledger", {mw::field("lines", &Ledger::lines).maxItems(4000)});
    addType("dots", {.seats = players}, [=, this](mw::Match& match) {
      mw::World& world = match.world();
      match.setInterest<Position>({.radius = 30});
      if (hasRule) {
        match.setRule([this](const mw::Player&, mw::Entity) {
          if (std::this_thread::get_id() != turnThread) askedElsewhere = true;
          return true;
        });
      }
      const auto anywhere = [&world] {
        return Position{static_cast<float>(world.random().uniform(0, 600)),
                        static_cast<float>(world.random().uniform(0, 600))};
      };
      for (int count = 0; count < walkers; ++count) {
        const mw::Entity walker = world.spawn(anywhere());
        if (count < 50) world.spawn(Friend{walker});
      }
      world.spawn(Ledger{std::vector<std::uint8_t>(2000, 7)});
      match.onJoin([&world, anywhere](mw::Player& player) {
        world.get<Position>(player.entity()) = anywhere();
        player.spawn(Purse{}, Friend{player.entity()});
      });
      world.registerSystem(
          [this](mw::Query<Position> all, mw::Query<Purse> purses, mw::Query<Ledger> ledgers) {
            turnThread = std::this_thread::get_id();
            if (!moves) return;
            all.each([](mw::Entity entity, Position& at) {
              at.y += static_cast<float>(entity.index() % 5) * 0.1F - 0.2F;
            });
            purses.each([](Purse& purse) { ++purse.coins; });
            ledgers.each([](Ledger& ledger) { ++ledger.lines[100]; });
          });
    });
    options.workers = workers;
    options.link = {.delay = 20ms, .jitter = 10ms, .loss = 0.05};
    for (std::size_t count = 0; count < players; ++count) {
      clients.push_back(&addClient());
      clients.back()->join({.match = "dots"});
    }
    EXPECT_TRUE(server().runUntil([this] {
      return std::ranges::all_of(clients,
                                 [](auto* client) { return client->state() == ClientState::Playing; });
    }));
  }
  ~Crowd() override { running.reset(); }
  void TestBody() override {}

  using DotsTest::count, DotsTest::host, DotsTest::server;

  /// How many bytes each player has been sent, and then what the host counted.
  std::vector<std::uint64_t> totals() {
    std::vector<std::uint64_t> all;
    const auto detail = host().inspect(clients[0]->session().matchId);
    for (const mw::PlayerDetail& player : detail->players) all.push_back(player.bytesSent);
    for (const auto& [name, bytes] : detail->bytesByComponent) all.push_back(bytes);
    std::ranges::copy(host().stats().counts.values, std::back_inserter(all));
    return all;
  }

  std::vector<mw::Client*> clients;
  bool moves = false;
  std::thread::id turnThread;
  std::atomic<bool> askedElsewhere = false;
};

TEST(LargeMatch, SendsAndCountsTheSameOnThreeWorkersAsOnOne) {
  const auto play = [](std::size_t workers) {
    Crowd crowd{workers, 4500, false};
    crowd.moves = true;
    crowd.server().tick(40);
    EXPECT_EQ(crowd.count(Count::Resyncs), 0U);
    EXPECT_GT(crowd.count(Count::ValuesClamped), 0U) << "some walk off the edge";
    return crowd.totals();
  };
  EXPECT_EQ(play(3), play(1));
}

TEST(LargeMatch, AsksRulesOnlyOnTheThreadOfItsTurnAndShowsTheSameWithOneThatAllowsAll) {
  const auto play = [](bool hasRule) {
    Crowd crowd{2, 1500, hasRule};
    crowd.moves = true;
    crowd.server().tick(120);
    crowd.moves = false;
    crowd.server().tick(30);
    EXPECT_FALSE(crowd.askedElsewhere);
    std::vector<std::size_t> seen;
    seen.reserve(players);
    for (const mw::Client* client : crowd.clients) seen.push_back(client->replica().entities().size());
    return seen;
  };
  EXPECT_EQ(play(true), play(false));
}

}  // namespace
}  // namespace crowd

namespace dots {
namespace {

TEST_F(DotsTest, ALargeMatchLeavesToItsNextTickTheSnapshotsThatWouldMakeItLate) {
  bool isSlow = false;
  addType("dots", {.seats = crowd::players}, [&](mw::Match& match) {
    match.setRule([&, spentAt = std::uint64_t{0}](const mw::Player&, mw::Entity) mutable {
      if (isSlow && std::exchange(spentAt, match.tick()) != match.tick()) server().spend(20ms);
      return true;
    });
  });
  for (std::size_t others = 1; others < crowd::players; ++others) join("other");
  mw::Client& last = join("last");
  last.setInput(Steer{1});
  server().run(200ms);

  mw::Match& match = server().matchOf(last);
  mw::World& world = match.world();
  const mw::Entity dot = server().playerOf(last).entity();
  std::map<std::uint64_t, float> placeAt;
  std::map<std::uint64_t, std::uint64_t> sentBefore;
  std::vector<std::pair<std::uint64_t, float>> shown;
  last.onSnapshot(
      [&](const mw::SnapshotInfo& snapshot) { shown.emplace_back(snapshot.tick, shownX(last, last)); });
  isSlow = true;
  const std::uint64_t before = count(Count::SnapshotsSent);
  world.registerSystem([&] {
    placeAt[match.tick()] = world.get<Position>(dot).x;
    sentBefore[match.tick()] = count(Count::SnapshotsSent);
  });
  server().run(400ms);
  isSlow = false;
  server().run(100ms);

  EXPECT_NEAR(static_cast<double>(count(Count::SnapshotsSent) - before) / crowd::players, 15, 1);
  ASSERT_GE(shown.size(), 14U);
  for (std::size_t index = 2; index < shown.size(); ++index) {
    EXPECT_EQ(shown[index].first, shown[index - 1].first + 2);
    EXPECT_EQ(shown[index].second, placeAt.at(shown[index].first)) << "it is of the tick that it names";
  }
  const std::uint64_t slow = shown[5].first;
  EXPECT_EQ(sentBefore.at(slow + 1), sentBefore.at(slow));
  EXPECT_EQ(sentBefore.at(slow + 2), sentBefore.at(slow) + crowd::players);
  running.reset();
}

}  // namespace
}  // namespace dots
