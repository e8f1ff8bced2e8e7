// What one address or user may hold of a server, and admission by memory.
#include "host/dots.hpp"

namespace dots {
namespace {

constexpr std::uint64_t megabyte = 1'000'000;

/// A match of "heavy" costs a thirtieth of a worker, "large" takes 20 MB, and "growing" costs what it is
/// told.
struct Shares : DotsTest {
  Shares() {
    options.host.ticketLifetime = 10min;
    options.host.memory = [this] { return memory; };
    game.authenticate([](const mw::JoinOptions& request, const mw::AuthReply& reply) {
      reply.accept({.userId = request.credentials});
    });
    addType("dots");
    addType("hall", {.seats = 1000});
    addType("heavy", {.seats = 100}, [this](mw::Match& match) {
      match.world().registerSystem("work", [this] { server().spend(555us); });
    });
    addType("growing", {}, [this](mw::Match& match) {
      match.world().registerSystem("work", [this] { server().spend(grownCost); });
    });
    addType("large", {}, [this](mw::Match& match) {
      memory.used += 20 * megabyte;
      match.onClose([this](EndReason) { memory.used -= 20 * megabyte; });
    });
  }

  static mw::JoinRequest from(int address, mw::JoinOptions where) {
    return {.options = std::move(where),
            .source = mw::transport::Address::parseHost("192.0.2." + std::to_string(address))};
  }
  static mw::JoinOptions privately(const std::string& type) { return {.match = type, .isPrivate = true}; }
  std::string ask(int address, mw::JoinOptions where) {
    const auto outcome = server().reserve(from(address, std::move(where)));
    return outcome ? "ok" : outcome.error().message;
  }
  /// Sends them in one instant, and counts each kind of answer.
  std::map<std::string, int> askAtOnce(int count, int address, const mw::JoinOptions& where) {
    std::map<std::string, int> answers;
    int left = count;
    for (int index = 0; index < count; ++index) {
      host().join(from(address, where), server().now(), [&](const auto& outcome) {
        ++answers[outcome ? "ok" : outcome.error().message];
        --left;
      });
    }
    EXPECT_TRUE(server().runUntil([&] { return left == 0; }));
    return answers;
  }

  using Answers = std::map<std::string, int>;
  mw::MemoryUse memory{100 * megabyte, 1000 * megabyte};
  mw::transport::Duration grownCost{};
};

TEST_F(Shares, FortyCostlyMatchesFromOneAddressAreRefusedAndOthersPlay) {
  // A third of `maxLoad` is 0.297, which holds eight.
  EXPECT_EQ(askAtOnce(40, 1, privately("heavy")),
            (Answers{{"ok", 8}, {"this address holds its share of the server's tick time", 32}}));
  server().run(5s);
  EXPECT_EQ(server().reserve(from(1, privately("heavy"))).error().code, ErrorCode::RateLimited);
  EXPECT_EQ(ask(2, privately("heavy")), "ok");
  EXPECT_EQ(join("ann").state(), ClientState::Playing);
}

TEST_F(Shares, FortyPlayersBehindOneAddressJoinInOneInstant) {
  int address = 0;
  for (const mw::JoinOptions& where : {{.match = "dots"}, privately("dots"), {.match = "heavy"}})
    EXPECT_EQ(askAtOnce(40, ++address, where), (Answers{{"ok", 40}})) << address;
}

TEST_F(Shares, MatchesAreBoundedAndOneThatEndsMakesRoom) {
  const std::string first = server().reserve(from(1, privately("dots")))->matchId;
  EXPECT_EQ(askAtOnce(130, 1, privately("dots")),
            (Answers{{"ok", 127}, {"this address holds its share of the server's matches", 3}}));
  EXPECT_EQ(ask(2, privately("dots")), "ok");
  host().close(first, "");
  server().run(1s);
  EXPECT_EQ(ask(1, privately("dots")), "ok");
}

TEST_F(Shares, SeatsAreBounded) {
  EXPECT_EQ(askAtOnce(260, 1, {.match = "hall"}),
            (Answers{{"ok", 256}, {"this address holds its share of the server's seats", 4}}));
  EXPECT_EQ(ask(2, {.match = "hall"}), "ok");
}

TEST_F(Shares, OneAddressLeavesSeatsOnASmallServer) {
  options.host.maxPlayers = 50;
  EXPECT_EQ(askAtOnce(50, 1, {.match = "hall"})["ok"], 40);
  EXPECT_EQ(ask(2, {.match = "hall"}), "ok");
}

TEST_F(Shares, MemoryIsBounded) {
  // A third of the 900 MB that are free holds fourteen.
  EXPECT_EQ(askAtOnce(40, 1, privately("large")),
            (Answers{{"ok", 14}, {"this address holds its share of the server's memory", 26}}));
  EXPECT_EQ(ask(2, privately("large")), "ok");
}

TEST_F(Shares, AUserIsBoundedAcrossAddresses) {
  options.host.sources.seats = 3;
  addType("show", {.spectators = 1});
  Strings answers;
  for (int address = 1; address <= 4; ++address) {
    const std::string id = reserve({.match = "show", .mode = mw::JoinMode::Create})->matchId;
    answers.push_back(ask(address, {.matchId = id, .spectate = true, .credentials = "ann"}));
  }
  EXPECT_EQ(answers, (Strings{"ok", "ok", "ok", "this user holds its share of the server's seats"}));
}

TEST_F(Shares, AMatchThatStrangersFillIsHardlyItsOpeners) {
  options.host.sources.matches = 2;
  for (int count = 0; count < 4; ++count) {
    const auto opened = server().reserve(from(1, {.match = "dots", .mode = mw::JoinMode::Create}));
    ASSERT_TRUE(opened) << count;
    for (int address = 2; address < 6; ++address) ASSERT_EQ(ask(address, {.matchId = opened->matchId}), "ok");
  }
}

TEST_F(Shares, AJoinWithoutASourceMeetsOnlyTheServersMemory) {
  int opened = 0;
  while (opened < 100 && refusal(privately("large")) == "ok") ++opened;
  EXPECT_EQ(opened, 45);
  EXPECT_EQ(reserve(privately("large")).error().message, "the server's memory is nearly full");
  EXPECT_FALSE(host().create({.match = "large"}, server().now()));
}

TEST_F(Shares, AServerWithoutMemoryRefusesNewcomersUntilItHasSomeAndLetsPlayersResume) {
  mw::Client& ann = join("ann");
  memory.used = memory.limit + 1;
  server().run(1s);
  EXPECT_EQ(refusal({.match = "dots"}), "overloaded");
  EXPECT_FALSE(host().vacancy().takesPlayers);
  server().blackout(ann, 7s);
  server().run(12s);
  EXPECT_EQ(events.back(), "resume ann");
  memory.used = 100 * megabyte;
  server().run(1s);
  EXPECT_EQ(refusal({.match = "dots"}), "ok");
}

TEST_F(Shares, MatchesThatGrowCostlyAreClosedOnlyOnceOthersSuffer) {
  ASSERT_EQ(askAtOnce(20, 1, privately("growing")), (Answers{{"ok", 20}}));
  grownCost = 800us;
  server().run(10s);
  EXPECT_EQ(count(Count::MatchesReclaimed), 0U);

  EXPECT_EQ(ask(2, {.match = "dots"}), "the server's ticks are nearly full");
  server().run(6s);
  EXPECT_EQ(host().stats().matches, 6U);
  EXPECT_EQ(count(Count::MatchesReclaimed), 14U);
  EXPECT_TRUE(logged("the address 192.0.2.1 holds more than its share of the tick time"));
  EXPECT_EQ(ask(2, {.match = "dots"}), "ok");
}

TEST_F(Shares, AClientsMovesCountToo) {
  options.host.sources.matches = 2;
  options.host.admitMove = [](const auto&, mw::JoinRequest& request, auto) {
    request.source = from(1, {}).source;
    return mw::Answer<mw::JoinReply>{};
  };
  mw::Client& ann = join("ann");
  ASSERT_EQ(askAtOnce(2, 1, privately("dots"))["ok"], 2);
  std::optional<mw::Outcome<mw::JoinReply>> moved;
  ann.move(privately("dots"), [&](const auto& outcome) { moved = outcome; });
  ASSERT_TRUE(server().runUntil([&] { return moved.has_value(); }));
  ASSERT_FALSE(*moved);
  EXPECT_EQ(moved->error().code, ErrorCode::RateLimited);
}

TEST_F(Shares, ZeroLiftsEachLimit) {
  options.host.sources = {.seats = 0, .matches = 0, .share = 0};
  EXPECT_EQ(askAtOnce(300, 1, privately("dots")), (Answers{{"ok", 300}}));
  EXPECT_EQ(askAtOnce(20, 1, privately("heavy")), (Answers{{"ok", 20}}));
}

}  // namespace
}  // namespace dots
