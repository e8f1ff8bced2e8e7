// Players who wait in separate matches are brought together, and nobody else is moved.
#include "host/dots.hpp"

namespace dots {
namespace {

using Clients = std::vector<mw::Client*>;
constexpr mw::MatchRules duel{.seats = 2, .minPlayers = 2, .spectators = 1};

struct Merging : DotsTest {
  Clients joinMany(std::size_t count, const mw::JoinOptions& where = {.match = "dots"}) {
    Clients clients;
    while (clients.size() < count) clients.push_back(&join("p" + std::to_string(++named), where));
    return clients;
  }
  /// Two duels that each lose a player.
  std::pair<mw::Client&, mw::Client&> survivors(const mw::JoinOptions& where = {.match = "dots"}) {
    const Clients four = joinMany(4, where);
    four[1]->leave();
    four[3]->leave();
    return {*four[0], *four[2]};
  }
  /// Runs `fill` while the matches of those clients are locked.
  void keepingApart(const Clients& clients, const std::function<void()>& fill) {
    for (const mw::Client* client : clients) server().matchOf(*client).lock();
    server().tick(2);
    fill();
    for (const mw::Client* client : clients) server().matchOf(*client).unlock();
  }
  bool meet(const mw::Client& one, const mw::Client& other) {
    return server().runUntil([&] { return one.session().matchId == other.session().matchId; }, 3s);
  }

  int named = 0;
};

TEST_F(Merging, TheSurvivorsOfTwoDuelsMeetAndASpectatorComesAlong) {
  options.link = badLink;
  addType("dots", duel);
  const auto [ann, bob] = survivors();
  mw::Client& fan = join("fan", {.matchId = bob.session().matchId, .spectate = true});
  const std::string older = ann.session().matchId;
  ASSERT_TRUE(meet(ann, bob));
  ASSERT_TRUE(meet(ann, fan));
  bob.setInput(Steer{1});
  server().run(1s);
  EXPECT_EQ(bob.session().matchId, older);
  EXPECT_TRUE(fan.session().spectator);
  EXPECT_GT(shownX(ann, bob), 110);
  EXPECT_EQ(std::ranges::count(events, "moved p3"), 1);
  EXPECT_EQ(host().stats().matches, 1U);
}

TEST_F(Merging, ManySurvivorsArePairedAtOnceAndEachMovesOnceAtMost) {
  addType("dots", duel);
  const Clients all = joinMany(42);
  for (std::size_t index = 0; index < all.size(); index += 2) all[index]->leave();
  server().run(1700ms);
  EXPECT_EQ(host().stats().matches, 11U);
  server().run(5s);
  EXPECT_EQ(count(Count::Moves), 10U);
  EXPECT_EQ(host().stats().players, 21U);
}

TEST_F(Merging, APlayerWhoseRivalNeverCameMeetsAnotherWhoWaits) {
  addType("dots", duel);
  mw::Client& ann = join("ann");
  reserve();
  mw::Client& bob = join("bob");
  EXPECT_FALSE(meet(ann, bob));
  server().run(8s);
  EXPECT_TRUE(meet(ann, bob));
  server().run(100ms);
  EXPECT_EQ(bob.matchState(), mw::MatchState::Running);
}

TEST_F(Merging, TheRuleSaysWhetherAMatchThatRunsCanBeWaiting) {
  addType("sandbox", {.seats = 2});
  addType("never", {.seats = 2, .minPlayers = 2, .merge = mw::MergeRule::Never});
  addType("open", {.seats = 2, .merge = mw::MergeRule::WhileOpen});
  for (const std::string type : {"sandbox", "never", "open"}) {
    const auto [ann, bob] = survivors({.match = type});
    EXPECT_EQ(meet(ann, bob), type == "open") << type;
  }
}

TEST_F(Merging, NobodyLeavesAMatchInWhichSeveralPlayOn) {
  addType("dots", {.seats = 4, .minPlayers = 4});
  const Clients all = joinMany(8);
  for (const int index : {2, 3, 6, 7}) all[index]->leave();
  EXPECT_FALSE(meet(*all[0], *all[4]));
  EXPECT_EQ(count(Count::Moves), 0U);
}

TEST_F(Merging, ALockedOrPausedMatchIsLeftAloneUntilThatEnds) {
  addType("dots", duel);
  const auto [ann, bob] = survivors();
  server().run(900ms);
  server().matchOf(bob).lock();
  EXPECT_FALSE(meet(ann, bob));
  server().matchOf(bob).unlock();
  ASSERT_TRUE(host().pause(ann.session().matchId));
  EXPECT_FALSE(meet(ann, bob));
  ASSERT_TRUE(host().resume(ann.session().matchId));
  EXPECT_TRUE(meet(ann, bob));
}

TEST_F(Merging, OtherOptionsAndMatchesThatWereMadeOnPurposeStayApart) {
  addType("dots", duel);
  for (int count = 0; count < 2; ++count) {
    join("private", {.match = "dots", .isPrivate = true});
    join("insistent", {.match = "dots", .mode = mw::JoinMode::Create});
    join("picky", {.match = "dots", .options = {{"map", std::to_string(count)}}});
    join(
        "keyed",
        {.matchId = host().create({.match = "dots", .key = std::to_string(count)}, server().now())->matchId});
    const std::string user = "u" + std::to_string(count);
    const auto rostered = host().create({.match = "dots", .roster = {{user}}}, server().now());
    addClient().connect(
        server()
            .reserve({.options = {.matchId = rostered->matchId}, .identity = mw::Identity{user}})
            ->ticket);
  }
  server().run(5s);
  EXPECT_EQ(host().stats().players, 10U);
  EXPECT_EQ(count(Count::Moves), 0U);
}

TEST_F(Merging, ABackendsMatchTakesInAPlayerFromAnOlderOne) {
  addType("dots", duel);
  mw::Client& ann = join("ann");
  const std::string keyed = host().create({.match = "dots", .key = "k"}, server().now())->matchId;
  EXPECT_TRUE(meet(ann, join("bob", {.matchId = keyed})));
  EXPECT_EQ(ann.session().matchId, keyed);
}

TEST_F(Merging, DuelsThatWereMadeOnPurposeAreMergedOnceTheyHaveLostAPlayer) {
  addType("dots", duel);
  const Clients hosts = joinMany(2, {.match = "dots", .mode = mw::JoinMode::Create});
  for (mw::Client* guest : joinMany(2)) guest->leave();
  EXPECT_TRUE(meet(*hosts[0], *hosts[1]));
}

TEST_F(Merging, NobodyIsTakenFromAMatchThatAPlayerOrAPartyIsStillComingTo) {
  addType("dots", {.seats = 6, .minPlayers = 6});
  mw::Client& lead = join("lead", {.match = "dots", .partySize = 2});
  Clients others;
  keepingApart({&lead}, [&] { others = joinMany(3); });
  const std::string matchId = lead.session().matchId;
  ASSERT_TRUE(meet(lead, *others[2]));
  EXPECT_EQ(join("mate", {.party = lead.joinReply().party}).session().matchId, matchId);
  EXPECT_EQ(lead.session().matchId, matchId);
}

TEST_F(Merging, SomeMoveIfThatStartsAMatchButAPartyIsNeverSplit) {
  addType("dots", {.seats = 4, .minPlayers = 4});
  const Clients three = joinMany(3);
  mw::Client& lead = join("lead", {.match = "dots", .partySize = 2});
  mw::Client& mate = join("mate", {.party = lead.joinReply().party});
  const std::string matchId = lead.session().matchId;
  server().run(3s);
  EXPECT_EQ(lead.session().matchId, matchId);
  EXPECT_EQ(mate.session().matchId, matchId);
  EXPECT_EQ(mate.matchState(), mw::MatchState::Running);
  EXPECT_EQ(count(Count::Moves), 2U);
  EXPECT_EQ(server().playerOf(*three[0]).info().party, 0U);
}

TEST_F(Merging, APartyThatMovesIsStillOne) {
  addType("dots", {.seats = 5, .minPlayers = 5});
  const Clients three = joinMany(3);
  Clients party;
  keepingApart({three[0]}, [&] {
    party.push_back(&join("lead", {.match = "dots", .partySize = 2}));
    party.push_back(&join("mate", {.party = party[0]->joinReply().party}));
  });
  const std::string matchId = three[0]->session().matchId;
  ASSERT_TRUE(meet(*three[0], *party[1]));
  for (const mw::Client* member : party) {
    EXPECT_EQ(member->session().matchId, matchId);
    EXPECT_EQ(server().playerOf(*member).info().party, 1U);
  }
}

TEST_F(Merging, AMatchThatRefusesIsSeldomAskedAndTheOtherWayIsTried) {
  Strings banned;
  int asked = 0;
  addType("dots", duel, [&](mw::Match& match) {
    match.onMoveFailed(
        [&](mw::Player&, const std::string&) { ADD_FAILURE() << "the game asked for no move"; });
    match.onAdmit([&](const mw::PlayerInfo& info) -> std::optional<std::string> {
      if (std::ranges::count(banned, info.name) == 0) return std::nullopt;
      ++asked;
      return "no";
    });
  });
  const auto [ann, bob] = survivors();
  banned = {"p1", "p3"};
  server().run(10s);
  EXPECT_EQ(asked, 2);
  banned = {"p3"};
  const std::string newer = bob.session().matchId;
  ASSERT_TRUE(meet(ann, bob));
  EXPECT_EQ(ann.session().matchId, newer);
}

TEST_F(Merging, AMatchThatStopsWaitingWhileTheOtherIsAskedKeepsItsPlayer) {
  std::string toPause;
  // As another thread could, during the hook's turn.
  addType("dots", duel, [&](mw::Match& match) {
    match.onAdmit([&](const mw::PlayerInfo&) -> std::optional<std::string> {
      if (!toPause.empty()) host().pause(std::exchange(toPause, {}));
      return std::nullopt;
    });
  });
  const auto [ann, bob] = survivors();
  toPause = bob.session().matchId;
  EXPECT_FALSE(meet(ann, bob));
  EXPECT_EQ(bob.matchState(), mw::MatchState::Paused);
}

TEST_F(Merging, ADrainingServerMovesNobody) {
  addType("dots", duel);
  const auto [ann, bob] = survivors();
  host().drain(server().now() + 1min);
  EXPECT_FALSE(meet(ann, bob));
  EXPECT_EQ(bob.state(), ClientState::Playing);
}

}  // namespace
}  // namespace dots
