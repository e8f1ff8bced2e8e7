// Bots hold empty seats as players, give way to people, and come back from journals and checkpoints.
#include <gmock/gmock.h>

#include "e2e/support/process.hpp"
#include "host/dots.hpp"

namespace dots {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Bots : DotsTest {
  void addBots(const mw::MatchRules& rules, const mw::BotRules& bots) {
    addType("dots", rules, [bots](mw::Match& match) {
      match.fillWithBots(bots, [](mw::Player& bot) {
        return Steer{static_cast<float>(bot.match().world().random().uniform(0.3, 4))};
      });
    });
  }
  Strings namesIn(const mw::Client& client) {
    Strings names;
    for (const mw::Player* player : server().matchOf(client).players()) names.push_back(player->name());
    return names;
  }
};

TEST_F(Bots, HoldEmptySeatsAndGiveWayToPeople) {
  addBots({.seats = 3, .minPlayers = 3, .spectators = 1}, {.players = 3});
  mw::Client& ann = join("ann");
  EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
  EXPECT_EQ(ann.replica().entities().size(), 3U);
  join("fan", {.match = "dots", .spectate = true});
  EXPECT_EQ(host().matches().at(0).bots, 2U);

  mw::Client& bob = join("bob");
  join("cat");
  EXPECT_THAT(namesIn(ann), ElementsAre("ann", "bob", "cat"));
  bob.leave();
  server().run(1s);
  EXPECT_THAT(events, ElementsAre("join ann", "join Bot 1", "join Bot 2", "replaced Bot 2", "join bob",
                                  "replaced Bot 1", "join cat", "left bob", "join Bot 3"));
  EXPECT_FALSE(server().playerOf(ann).isBot());
  EXPECT_TRUE(server().matchOf(ann).players().back()->isBot());
}

TEST_F(Bots, WaitForPeopleFirstAndKeepNoMatchOpen) {
  addBots({.minPlayers = 2, .keepWhenEmpty = 2s}, {.players = 2, .after = 5s});
  mw::Client& ann = join("ann");
  server().run(4500ms);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Waiting);
  server().run(1s);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
  ann.leave();
  server().run(1s);
  EXPECT_THAT(events, ElementsAre("join ann", "join Bot 1", "left ann", "empty Bot 1"));
  server().run(2s);
  EXPECT_TRUE(host().matches().empty());
}

TEST_F(Bots, HaveOnlyInputsThatAClientCouldSend) {
  addBots({}, {.players = 2});
  const mw::Player& bot = *server().matchOf(join("ann")).players().back();
  std::set<float> steps;
  for (int tick = 0; tick < 100; ++tick, server().tick()) steps.insert(bot.input<Steer>().dx);
  EXPECT_THAT(steps, ElementsAre(0.5F, 1.0F));
  EXPECT_GT(bot.match().world().get<Position>(bot.entity()).x, 150);
}

struct Target {
  mw::Entity entity;
};

TEST_F(Bots, NameEntitiesInTheirInput) {
  game.input<Target>("target", {mw::field("entity", &Target::entity)});
  addType("dots", {}, [](mw::Match& match) {
    match.fillWithBots({.players = 2},
                       [&match](mw::Player&) { return Target{match.players().front()->entity()}; });
    match.useInput<Target>();
  });
  const auto players = server().matchOf(join("ann")).players();
  EXPECT_EQ(players.back()->input<Target>().entity, players.front()->entity());
}

TEST_F(Bots, AreKickedAndSentToLikeAnyoneAndStayBehindInAMove) {
  addType("dots", {}, [](mw::Match& match) {
    match.fillWithBots({.players = 2});
    match.onMessage<Chat>([&match](mw::Player&, const Chat& chat) {
      match.players().back()->send(chat);
      chat.text == "kick" ? match.players().back()->kick()
                          : match.moveTogether(match.players(), {.match = "next"});
    });
  });
  game.match("next", {}, [](mw::Match&) {});
  mw::Client& ann = join("ann");
  ann.send(Chat{"kick"});
  server().run(1s);
  ann.send(Chat{"move"});
  server().run(1s);
  EXPECT_THAT(namesIn(ann), ElementsAre("ann"));
  EXPECT_THAT(events, ElementsAre("join ann", "join Bot 1", "kicked Bot 1", "join Bot 2", "moved ann",
                                  "empty Bot 2"));
}

TEST_F(Bots, ThatCannotFitStopTheSetUp) {
  addBots({.seats = 2}, {.players = 3});
  addType("other", {}, [](mw::Match& match) { match.fillWithBots({}, [](mw::Player&) { return Chat{}; }); });
  EXPECT_EQ(refusal({.match = "dots"}), "internal");
  EXPECT_EQ(refusal({.match = "other"}), "internal");
  EXPECT_THAT(server().log(), HasSubstr("at most the match's 2 players"));
  EXPECT_THAT(server().log(), HasSubstr("must return the match's input type"));
}

struct RestoredBots : Bots, ::testing::WithParamInterface<std::tuple<bool, bool>> {
  e2e::TempFolder folder;
};

TEST_P(RestoredBots, GoOnWhereTheyWere) {
  const auto [checkpoints, planned] = GetParam();
  options.state = folder.path("state");
  addBots({.checkpoints = checkpoints}, {.players = 4, .after = 1s});
  mw::Client& ann = join("ann");
  server().run(2s);
  join("bob").leave();
  server().run(500ms);
  const auto xOfBot = [&] {
    mw::Match& match = server().matchOf(ann);
    return match.world().get<Position>(match.players()[1]->entity()).x;
  };
  const float before = xOfBot();

  server().restart({.planned = planned});
  server().run(300ms);
  EXPECT_THAT(namesIn(ann), ElementsAre("ann", "Bot 1", "Bot 2"));
  server().run(300ms);
  EXPECT_THAT(namesIn(ann), ElementsAre("ann", "Bot 1", "Bot 2", "Bot 4"));
  EXPECT_NEAR(xOfBot(), before + 30, 12);
  EXPECT_EQ(count(Count::MatchesRestored), 1U);
}
INSTANTIATE_TEST_SUITE_P(FromJournalsAndCheckpoints, RestoredBots,
                         ::testing::Combine(::testing::Bool(), ::testing::Bool()));

}  // namespace
}  // namespace dots
