// The order of a user's saves and loads, a user's one seat, and jobs that hang.
#include <atomic>
#include <future>
#include <mutex>
#include <random>
#include <thread>

#include "host/dots.hpp"

namespace dots {
namespace {

/// What a job can hang on. It outlives the test, as a hung job may.
struct Gate {
  void open() {
    if (!std::exchange(isOpen, true)) promise.set_value();
  }
  [[nodiscard]] auto job() const {
    return [opened = future] { opened.wait(); };
  }
  std::promise<void> promise;
  std::shared_future<void> future = promise.get_future();
  bool isOpen = false;
};

/// Each user's gold is loaded as it joins, and saved as it leaves. Credentials are the user's id.
struct Saves : DotsTest {
  explicit Saves(const mw::GameOptions& gameOptions = {}) : DotsTest(gameOptions) {
    options.host.jobThreads = 4;
    game.authenticate([](const mw::JoinOptions& request, const mw::AuthReply& reply) {
      reply.accept({.userId = request.credentials});
    });
    for (const char* type : {"town", "dungeon"})
      addType(type, {.spectators = 2}, [this](mw::Match& match) { keepGold(match); });
    addType("dots");
  }
  void TearDown() override {
    gate.open();
    if (running) {
      EXPECT_TRUE(comesTo([&] { return host().stats().jobs == 0; }));
    }
    DotsTest::TearDown();
  }

  void keepGold(mw::Match& match) {
    match.onJoin([this, &match](mw::Player& player) {
      const std::string user = player.info().userId;
      match.startJob([this, user] { return std::to_string(stored(user)); },
                     [this, stay = Stay{match.id(), player.id()}](const mw::JobResult& result) {
                       if (result.ok) purses[stay] = std::stoi(result.text);
                     });
    });
    match.onLeave([this, &match](mw::Player& player) {
      const auto purse = purses.extract({match.id(), player.id()});
      if (!purse) return;
      match.startJob([this, user = player.info().userId, gold = purse.mapped(), delay = saveDelay] {
        delay();
        const std::scoped_lock lock{bankMutex};
        bank[user] = gold;
      });
    });
  }

  int stored(const std::string& user) {
    const std::scoped_lock lock{bankMutex};
    return bank.try_emplace(user, 100).first->second;
  }
  /// Jobs on threads take real time, so this gives them that.
  [[nodiscard]] bool comesTo(const std::function<bool()>& done) {
    for (const auto end = std::chrono::steady_clock::now() + 30s; !done(); server().tick()) {
      if (std::chrono::steady_clock::now() > end) return false;
      std::this_thread::sleep_for(2ms);
    }
    return true;
  }
  /// Once it has been loaded.
  int& goldOf(const mw::Client& client) {
    const Stay stay{client.session().matchId, client.session().player};
    if (!comesTo([&] { return purses.contains(stay); })) throw std::runtime_error{"no gold was loaded"};
    return purses.at(stay);
  }
  mw::Client& signIn(const std::string& user, const std::string& type = "town") {
    return join(user, {.match = type, .mode = mw::JoinMode::Create, .credentials = user});
  }
  void awaitOtherMatch(const mw::Client& client, const std::string& old) {
    ASSERT_TRUE(server().runUntil(
        [&] { return client.session().matchId != old && client.state() == ClientState::Playing; }));
  }

  /// Gives the client with which the user then plays in another match.
  mw::Client& goElsewhere(mw::Client& client, const std::string& user, const std::string& way) {
    const std::string old = client.session().matchId;
    const mw::JoinOptions where{.match = "dungeon", .mode = mw::JoinMode::Create};
    if (way == "the client moves" || way == "the game moves it") {
      way == "the client moves" ? client.move(where) : server().playerOf(client).moveTo(where);
      awaitOtherMatch(client, old);
      return client;
    }
    if (way == "it leaves") client.leave();
    if (way == "it is kicked") server().playerOf(client).kick("out");
    if (way == "its match closes") server().matchOf(client).close();
    if (way == "it has dropped") {
      server().freeze(client);
      server().run(7s);
    }
    return signIn(user, "dungeon");
  }

  using Stay = std::pair<std::string, mw::PlayerId>;
  const Strings ways{"the client moves", "the game moves it", "it leaves",        "it is kicked",
                     "its match closes", "it has dropped",    "it signs in twice"};
  std::function<void()> saveDelay = [] { std::this_thread::sleep_for(150ms); };
  Gate gate;
  std::mutex bankMutex;
  std::map<std::string, int> bank;
  std::map<Stay, int> purses;
};

TEST_F(Saves, TheNextMatchLoadsTheGoldThatWasSavedWhicheverWayThePlayerCame) {
  for (const std::string& way : ways) {
    mw::Client& before = signIn(way);
    goldOf(before) -= 70;
    EXPECT_EQ(goldOf(goElsewhere(before, way, way)), 30) << way;
  }
}

TEST_F(Saves, NoCoinIsGainedOrLostOnAnyRoute) {
  std::mt19937 random{7};
  saveDelay = [] { std::this_thread::sleep_for(5ms); };
  std::map<std::string, std::pair<mw::Client*, int>> users;
  for (const char* user : {"ann", "bob", "cy"}) users[user] = {&signIn(user), 100};
  for (int step = 0; step < 60; ++step) {
    auto& [user, state] = *std::next(users.begin(), static_cast<int>(random() % users.size()));
    auto& [client, gold] = state;
    // The others pass through before their gold has come.
    if (random() % 3 > 0) {
      ASSERT_EQ(goldOf(*client)--, gold--) << "step " << step;
    }
    client = &goElsewhere(*client, user, ways[random() % ways.size()]);
  }
  for (const auto& [user, state] : users) EXPECT_EQ(goldOf(*state.first), state.second) << user;
}

TEST_F(Saves, AReturnToTheSameMatchLoadsWhatWasSaved) {
  signIn("bob");
  mw::Client& ann = join("ann", {.match = "town", .credentials = "ann"});
  const std::string town = ann.session().matchId;
  goldOf(ann) = 30;
  ann.leave();
  server().run(100ms);
  EXPECT_EQ(goldOf(join("ann", {.matchId = town, .credentials = "ann"})), 30);
}

TEST_F(Saves, OneUsersSlowSaveHoldsUpNoOtherMatch) {
  saveDelay = gate.job();
  mw::Client& ann = signIn("ann");
  goldOf(ann) = 30;
  goElsewhere(ann, "ann", "the client moves");
  EXPECT_EQ(goldOf(signIn("bob")), 100);
  EXPECT_EQ(purses.size(), 1U);
  gate.open();
  EXPECT_EQ(goldOf(ann), 30);
}

TEST_F(Saves, AUserWhoseSaveHangsIsSentAwayRatherThanGivenOldGold) {
  options.host.jobTimeout = 500ms;
  saveDelay = gate.job();
  mw::Client& bob = signIn("bob", "dungeon");
  mw::Client& ann = signIn("ann");
  goldOf(ann) = 30;
  ann.move({.matchId = bob.session().matchId});
  ASSERT_TRUE(comesTo([&] { return ann.state() == ClientState::Ended; }));
  EXPECT_EQ(ann.ending().reason, EndReason::Kicked);
  EXPECT_NE(ann.ending().message.find("still saving"), std::string::npos);
  EXPECT_EQ(goldOf(join("cy", {.matchId = bob.session().matchId, .credentials = "cy"})), 100);

  gate.open();
  ASSERT_TRUE(comesTo([&] { return host().stats().jobs == 0; }));
  EXPECT_EQ(goldOf(signIn("ann")), 30);
}

TEST_F(Saves, AUsersSecondSeatEndsTheFirstButOnlyOnceItConnects) {
  mw::Client& first = signIn("ann");
  ASSERT_EQ(refusal({.match = "dungeon", .credentials = "ann"}), "ok");
  server().run(1s);
  EXPECT_EQ(first.state(), ClientState::Playing);
  signIn("ann", "dungeon");
  EXPECT_EQ(endOf(first), "replaced");
  EXPECT_EQ(host().stats().players + host().stats().reserved, 1U);
}

TEST_F(Saves, AUserHoldsOneUnusedTicket) {
  for (int count = 0; count < 5; ++count)
    ASSERT_EQ(refusal({.match = "dots", .mode = mw::JoinMode::Create, .credentials = "ann"}), "ok");
  EXPECT_EQ(host().stats().reserved, 1U);
}

TEST_F(Saves, WatchingAndARostersSeatEndNoSeat) {
  mw::Client& ann = signIn("ann");
  const std::string other = signIn("bob").session().matchId;
  join("ann", {.matchId = other, .spectate = true, .credentials = "ann"});
  ASSERT_TRUE(host().create({.match = "dots", .roster = {{.userId = "ann"}}}, server().now()));
  server().run(1s);
  EXPECT_EQ(ann.state(), ClientState::Playing);
}

struct TwoSeats : Saves {
  TwoSeats() : Saves({.seatsPerUser = 2}) {}
};

TEST_F(TwoSeats, AThirdEndsTheOldest) {
  mw::Client& first = signIn("ann");
  mw::Client& second = signIn("ann");
  server().run(1s);
  EXPECT_EQ(first.state(), ClientState::Playing);
  signIn("ann");
  EXPECT_EQ(endOf(first), "replaced");
  EXPECT_EQ(second.state(), ClientState::Playing);
}

TEST(SeatsPerUser, MustBeAtLeastOne) {
  EXPECT_THROW(mw::Game("none", {.seatsPerUser = 0}), std::invalid_argument);
}

using HungJobs = Saves;

TEST_F(HungJobs, OfFourMatchesAreNamedAndCountedWhileOthersRun) {
  options.host.jobTimeout = 3s;
  Strings ids, failures;
  const auto note = [&](const mw::JobResult& result) { failures.push_back(result.ok ? "" : result.text); };
  for (const char* user : {"a", "b", "c", "d"}) {
    mw::Match& match = server().matchOf(signIn(user, "dots"));
    ids.push_back(match.id());
    for (int count = 0; count < 2; ++count) match.startJob(gate.job(), note);
  }
  EXPECT_EQ(goldOf(signIn("ann")), 100);

  ASSERT_TRUE(comesTo([&] { return failures.size() == 8; }));
  EXPECT_EQ(std::ranges::count(failures, "the job has not returned for 3s"), 4);
  EXPECT_EQ(std::ranges::count(failures, "the job was not run: an earlier job of this match has hung"), 4);
  EXPECT_EQ(host().stats().hungJobs, 4U);
  EXPECT_EQ(count(Count::JobsHung), 4U);
  for (const std::string& id : ids) EXPECT_TRUE(logged(id + " a job hung: the job from saves_test.cpp:"));
  EXPECT_EQ(std::ranges::count(ids, join("guest").session().matchId), 0);

  gate.open();
  ASSERT_TRUE(comesTo([&] { return host().stats().hungJobs == 0; }));
  server().tick(3);
  EXPECT_EQ(failures.size(), 8U);
  EXPECT_EQ(std::ranges::count(ids, join("guest").session().matchId), 1);
}

TEST_F(HungJobs, ASaveBehindOneIsStillDoneIfItComesBack) {
  options.host.jobTimeout = 300ms;
  saveDelay = [] {};
  mw::Client& ann = signIn("ann");
  goldOf(ann) = 30;
  server().matchOf(ann).startJob(gate.job());
  ASSERT_TRUE(comesTo([&] { return host().stats().hungJobs == 1; }));
  ann.leave();
  ASSERT_TRUE(comesTo([&] { return host().stats().stuckJobs == 2; }));
  gate.open();
  EXPECT_TRUE(comesTo([&] { return stored("ann") == 30; }));
}

TEST_F(HungJobs, WhatWaitsBehindOneShutsNobodyOut) {
  options.host.jobTimeout = 300ms;
  options.host.maxJobs = 8;
  mw::Match& match = server().matchOf(signIn("bob", "dots"));
  for (int count = 0; count < 8; ++count) match.startJob(gate.job());
  ASSERT_TRUE(comesTo([&] { return host().stats().stuckJobs == 8; }));
  EXPECT_EQ(goldOf(signIn("ann")), 100);
}

TEST_F(HungJobs, StopNeitherADrainNorTheHostsEnd) {
  options.host.jobTimeout = 1s;
  server().matchOf(signIn("bob", "dots")).startJob(gate.job());
  goldOf(signIn("ann")) = 30;
  host().closeNow();
  ASSERT_TRUE(comesTo([&] { return host().finished(); }));
  EXPECT_EQ(stored("ann"), 30);
  EXPECT_EQ(host().stats().jobs, 1U);
  running.reset();
}

TEST_F(HungJobs, ATestsFastClockMakesNoneOfAJobOnAThread) {
  server().matchOf(signIn("bob", "dots")).startJob(gate.job());
  server().run(40s);
  EXPECT_EQ(count(Count::JobsHung), 0U);
}

}  // namespace
}  // namespace dots
