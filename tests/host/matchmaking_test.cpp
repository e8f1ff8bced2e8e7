#include "host/dots.hpp"

namespace dots {
namespace {

using Matchmaking = DotsTest;
using mw::JoinMode;

TEST_F(Matchmaking, FillsAMatchBeforeCreatingAnother) {
  addType("dots", {.seats = 2});
  const auto first = reserve(), second = reserve(), third = reserve();
  EXPECT_EQ(first->matchId, second->matchId);
  EXPECT_NE(first->matchId, third->matchId);
  EXPECT_EQ((std::array{first->created, second->created, third->created}), (std::array{true, false, true}));
  EXPECT_EQ(refusal({.matchId = first->matchId}), "match_full");
  EXPECT_NE(reserve({.match = "dots", .mode = JoinMode::Create})->matchId, third->matchId);
  EXPECT_EQ(reserve({.matchId = third->matchId})->matchId, third->matchId);
}

TEST_F(Matchmaking, SaysWhyThereIsNoSeat) {
  addType("dots");
  addType("ranked", {.clientsMayCreate = false});
  EXPECT_EQ(reserve({.match = "dot"}).error().message,
            R"(there is no match type "dot"; the game has "dots", "ranked")");
  EXPECT_EQ(refusal({.match = "dots", .mode = JoinMode::Join}), "not_found");
  EXPECT_EQ(refusal({.matchId = "nothing"}), "not_found");
  EXPECT_EQ(refusal({.match = "ranked"}), "refused");
  EXPECT_EQ(refusal({}), "bad_request");
  EXPECT_EQ(server().reserve({.options = {.match = "dots"}, .mayCreate = false}).error().code,
            ErrorCode::RateLimited);
  EXPECT_EQ(host().stats().matches, 0U);
  EXPECT_EQ(host().stats().joinsRefused[ErrorCode::NotFound], 2U);
}

TEST_F(Matchmaking, TwoPlayersTenSecondsApartMeetAndOnlyThenSystemsRun) {
  int starts = 0;
  addType("dots", {.seats = 4, .minPlayers = 2}, [&](mw::Match& match) { match.onStart([&] { ++starts; }); });
  mw::Client& ann = join("ann");
  ann.setInput(Steer{1});
  server().run(10s);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Waiting);
  EXPECT_EQ(shownX(ann, ann), 100);
  EXPECT_EQ(starts, 0);

  mw::Client& bob = join("bob");
  server().run(200ms);
  EXPECT_EQ(ann.session().matchId, bob.session().matchId);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
  EXPECT_GT(shownX(bob, ann), 100);
  EXPECT_EQ(starts, 1);
}

TEST_F(Matchmaking, PlayersMeetOnlyWithTheSameOptions) {
  const auto desert = reserve({.match = "dots", .options = {{"map", "desert"}}});
  EXPECT_NE(reserve()->matchId, desert->matchId);
  EXPECT_NE(reserve({.match = "dots", .options = {{"map", "ice"}}})->matchId, desert->matchId);
  EXPECT_NE(reserve({.match = "dots", .options = {{"ma", "pdesert"}}})->matchId, desert->matchId);
  EXPECT_EQ(reserve({.match = "dots", .options = {{"map", "desert"}}})->matchId, desert->matchId);
  EXPECT_EQ(host().find(desert->matchId)->option("map"), "desert");

  EXPECT_EQ(host().openMatches().size(), 4U);
  EXPECT_EQ(host().openMatches("other").size(), 0U);
  const auto listed = host().openMatches("dots", {{"map", "desert"}});
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed[0].reserved, 2U);
}

TEST_F(Matchmaking, APrivateMatchOpensOnlyToItsCodeHoweverItIsTyped) {
  const auto made = reserve({.match = "dots", .isPrivate = true});
  ASSERT_EQ(made->code.size(), 8U);
  EXPECT_TRUE(host().openMatches().empty());
  EXPECT_NE(reserve()->matchId, made->matchId);
  EXPECT_EQ(refusal({.matchId = made->matchId}), "not_found");
  EXPECT_EQ(refusal({.code = "UUUUUUUU"}), "wrong_code");
  EXPECT_EQ(refusal({.code = " - "}), "wrong_code");

  std::string typed = ' ' + made->code.substr(0, 4) + '-' + made->code.substr(4) + '\n';
  for (char& letter : typed)
    letter = letter == '0' ? 'O' : letter == '1' ? 'l' : static_cast<char>(std::tolower(letter));
  EXPECT_EQ(join("ann", {.code = typed}).session().code, made->code);
}

TEST_F(Matchmaking, APartyIsSeatedTogetherAndItsUnusedSeatsExpire) {
  addType("dots", {.seats = 4});
  mw::Client& ann = join("ann");
  join("bob");
  mw::Client& lead = join("lead", {.match = "dots", .partySize = 3});
  EXPECT_NE(lead.session().matchId, ann.session().matchId);
  const std::string matchId = lead.session().matchId;
  mw::Client& stranger = join("stranger", {.matchId = matchId});
  EXPECT_EQ(refusal({.matchId = matchId}), "match_full");

  mw::Client& mate = join("mate", {.party = lead.joinReply().party});
  EXPECT_EQ(mate.session().matchId, matchId);
  EXPECT_EQ(server().playerOf(mate).info().party, 1U);
  EXPECT_EQ(server().playerOf(lead).info().party, 1U);
  EXPECT_EQ(server().playerOf(stranger).info().party, 0U);

  server().run(31s);
  EXPECT_EQ(refusal({.party = lead.joinReply().party}), "wrong_code");
  EXPECT_EQ(refusal({.matchId = matchId}), "ok");
  EXPECT_EQ(refusal({.match = "dots", .partySize = 5}), "bad_request");
  EXPECT_EQ(refusal({.matchId = matchId, .partySize = UINT32_MAX}), "match_full");
  lead.join({.match = "none such"});
  EXPECT_EQ(lead.joinReply().party, "");
}

TEST_F(Matchmaking, AnUnusedTicketIsANoShowAndFreesSeatMatchAndLease) {
  const auto lease = std::make_shared<int>();
  const auto reply = server().reserve({.options = {.match = "dots", .name = "late"}, .lease = lease});
  server().run(9s);
  EXPECT_EQ(lease.use_count(), 2);
  server().run(3s);
  EXPECT_EQ(lease.use_count(), 1);
  EXPECT_EQ(events, Strings{"no-show late"});
  EXPECT_EQ(host().stats().matches, 0U);

  mw::Client& late = addClient();
  late.connect(reply->ticket);
  EXPECT_EQ(endOf(late, 20s), "join_failed");
}

TEST_F(Matchmaking, AGameRefusesWithAReasonAndLocksItsSeats) {
  addType("dots", {}, [](mw::Match& match) {
    if (match.option("map") == "moon") throw mw::JoinRefused{"no such map"};
    match.onAdmit([](const mw::PlayerInfo& info) -> std::optional<std::string> {
      if (info.name == "troll") return "banned";
      return std::nullopt;
    });
  });
  EXPECT_EQ(reserve({.match = "dots", .options = {{"map", "moon"}}}).error().message, "no such map");
  mw::Client& ann = join("ann");
  EXPECT_EQ(reserve({.match = "dots", .name = "troll"}).error().message, "banned");
  EXPECT_EQ(host().stats().matches, 1U);

  server().matchOf(ann).lock();
  server().tick();
  EXPECT_EQ(refusal({.matchId = ann.session().matchId}), "match_locked");
  EXPECT_EQ(refusal({.match = "dots", .mode = JoinMode::Join}), "not_found");
  server().matchOf(ann).unlock();
  server().tick();
  EXPECT_EQ(reserve()->matchId, ann.session().matchId);
}

TEST_F(Matchmaking, AnEmptyMatchCanBeKeptForAWhile) {
  addType("dots", {.keepWhenEmpty = 5s});
  mw::Client& ann = join("ann");
  const std::string matchId = ann.session().matchId;
  ann.leave();
  server().run(4s);
  mw::Client& bob = join("bob");
  EXPECT_EQ(bob.session().matchId, matchId);
  bob.leave();
  server().run(4s);
  EXPECT_EQ(host().stats().matches, 1U);
  server().run(2s);
  EXPECT_EQ(host().stats().matchesClosed[EndReason::Empty], 1U);
}

/// Credentials are the user's id. Answers wait in `waiting` when `slow` is set.
struct Identities : DotsTest {
  Identities() {
    game.authenticate([this](const mw::JoinOptions& request, const mw::AuthReply& reply) {
      if (request.credentials == "throw") throw std::runtime_error("the key server is down");
      if (request.credentials == "forget") return;
      if (request.credentials == "wrong") return reply.refuse("bad password");
      if (slow) return waiting.push_back(reply);
      reply.accept({.userId = request.credentials, .data = {{"rank", "7"}}});
    });
  }
  bool slow = false;
  std::vector<mw::AuthReply> waiting;
};

TEST_F(Identities, FiftyRaceForSixteenSeatsAndExactlySixteenGetIn) {
  const std::string matchId = host().create({.match = "dots"}, server().now())->matchId;
  slow = true;
  std::vector<mw::Client*> clients;
  for (int count = 0; count < 50; ++count) clients.emplace_back(&addClient())->join({.matchId = matchId});
  server().run(200ms);
  ASSERT_EQ(waiting.size(), 50U);
  for (const mw::AuthReply& reply : waiting) reply.accept();
  server().run(1s);
  EXPECT_EQ(std::ranges::count(clients, ClientState::Playing, &mw::Client::state), 16);
  EXPECT_EQ(host().stats().joinsRefused[ErrorCode::MatchFull], 34U);
}

TEST_F(Identities, OneAccountJoiningTwiceGetsItsOwnSeatBack) {
  addType("dots", {.seats = 1});
  mw::Client& desk = join("ann", {.match = "dots", .credentials = "u1"});
  xOf(desk) = 500;
  mw::Client& phone = join("ann", {.match = "dots", .credentials = "u1"});
  EXPECT_EQ(endOf(desk), "replaced");
  EXPECT_EQ(shownX(phone, phone), 500);
  EXPECT_EQ(events, (Strings{"join ann", "drop ann", "resume ann"}));
  EXPECT_EQ(server().playerOf(phone).info().data.at("rank"), "7");
  EXPECT_EQ(host().stats().matches, 1U);
}

TEST_F(Identities, ALeaderWhoAsksAgainGetsThePartysCodeAgain) {
  const mw::JoinOptions three{.match = "dots", .partySize = 3, .credentials = "u1"};
  const std::string party = reserve(three)->party;
  EXPECT_NE(party, "");
  EXPECT_EQ(reserve(three)->party, party);
  EXPECT_EQ(host().stats().reserved, 3U);
}

TEST_F(Identities, AMoveThatALostConnectionAskedForIsNotTakenForTheNextOnes) {
  for (const char* type : {"dots", "first", "second"}) addType(type);
  mw::Client& ann = join("ann");
  slow = true;
  ann.move({.match = "first"});
  server().run(200ms);
  const std::string secret = ann.session().resume;
  ann.disconnect();
  server().join(ann, {.resume = secret}).move({.match = "second"});
  server().run(200ms);
  ASSERT_EQ(waiting.size(), 2U);
  for (const mw::AuthReply& reply : waiting) reply.accept();
  server().run(200ms);
  EXPECT_EQ(ann.session().match, "second");
}

TEST_F(Identities, AGuestsIdReclaimsNothing) {
  mw::Client& guest = join("ann");
  EXPECT_TRUE(server().playerOf(guest).info().guest);
  mw::Client& other = join("eve", {.match = "dots", .credentials = guest.session().userId});
  EXPECT_NE(other.session().player, guest.session().player);
  EXPECT_EQ(guest.state(), ClientState::Playing);
}

TEST_F(Identities, EveryWayThatAuthenticationFailsIsAnswered) {
  options.host.maxPendingJoins = 1;
  EXPECT_EQ(reserve({.match = "dots", .credentials = "wrong"}).error().message, "bad password");
  EXPECT_EQ(refusal({.match = "dots", .credentials = "throw"}), "internal");
  EXPECT_EQ(refusal({.match = "dots", .credentials = "forget"}), "internal");
  slow = true;
  EXPECT_EQ(refusal({.match = "dots"}), "unavailable");
  waiting.front().accept();
  host().join({.options = {.match = "dots"}}, server().now(), [](const auto&) {});
  EXPECT_EQ(refusal({.match = "dots"}), "overloaded");
  EXPECT_EQ(host().stats().matches, 0U);
}

TEST_F(Identities, ABackendMakesAMatchForARosterAndLearnsOfNoShows) {
  const mw::CreateRequest request{.match = "dots",
                                  .key = "final",
                                  .data = {{"prize", "cup"}},
                                  .roster = {{"u1", "Ann", {{"side", "red"}}}, {"u2", "Bob"}, {"u3", "Cy"}},
                                  .timeout = 20s};
  const auto made = host().create(request, server().now());
  const auto again = host().create(request, server().now());
  EXPECT_TRUE(made->created);
  EXPECT_FALSE(again->created);
  EXPECT_EQ(again->matchId, made->matchId);
  EXPECT_EQ(refusal({.matchId = made->matchId, .credentials = "u9"}), "refused");
  EXPECT_TRUE(host().openMatches().empty());

  mw::Client& ann = addClient();
  ann.connect(
      server().reserve({.options = {.matchId = made->matchId}, .identity = mw::Identity{"u1"}})->ticket);
  ASSERT_TRUE(reaches(ann, ClientState::Playing));
  EXPECT_EQ(server().playerOf(ann).info().data.at("side"), "red");
  EXPECT_EQ(server().matchOf(ann).setup().data.at("prize"), "cup");
  server().run(15s);
  join("alias", {.matchId = made->matchId, .credentials = "u2"});
  server().run(6s);
  EXPECT_EQ(events, (Strings{"join Ann", "join Bob", "no-show Cy"}));

  EXPECT_FALSE(host().create({.match = "dots", .roster = {{"u1"}, {"u1"}}}, server().now()));
  EXPECT_TRUE(host().close(made->matchId));
  EXPECT_TRUE(host().create(request, server().now())->created);
}

TEST_F(Identities, AMoveIsAuthenticatedAsTheSameUser) {
  addType("dots");
  addType("duel");
  mw::Client& ann = join("ann", {.match = "dots", .credentials = "u1"});
  Strings results;
  const auto note = [&](const mw::Outcome<mw::JoinReply>& moved) {
    results.push_back(moved ? moved->match : std::string{mw::name(moved.error().code)});
  };
  ann.move({.match = "duel", .credentials = "u2"}, note);
  server().run(500ms);
  ann.move({.match = "duel"}, note);
  server().run(500ms);
  EXPECT_EQ(results, (Strings{"unauthorized", "duel"}));
}

struct Moves : DotsTest {
  Moves() {
    addType("lobby", {.keepWhenEmpty = 1h}, [this](mw::Match& match) {
      match.onMoveFailed([this](mw::Player&, const std::string& reason) { events.push_back(reason); });
    });
    addType("duel", {.seats = 2}, [](mw::Match& match) {
      match.world().spawn(Position{7, 7});
      match.onClose([&match](EndReason) { match.moveTogether(match.players(), {.match = "lobby"}); });
    });
  }
};

TEST_F(Moves, FromALobbyThatWasResetFiveTimesToAMatchAndBackOnOneConnection) {
  options.link = badLink;
  mw::Client& ann = join("ann", {.match = "lobby"});
  const std::string lobby = ann.session().matchId;
  for (int count = 0; count < 5; ++count) {
    server().matchOf(ann).world().reset(mw::RemovalReason::SceneReplace);
    server().run(100ms);
  }
  server().playerOf(ann).moveTo({.match = "duel"}, {{"skin", "gold"}});
  ASSERT_TRUE(server().runUntil([&] { return ann.session().match == "duel" && ann.replica().synced(); }));
  EXPECT_EQ(ann.replica().entities().size(), 2U);
  EXPECT_EQ(server().playerOf(ann).info().data.at("skin"), "gold");
  ann.setInput(Steer{1});
  server().run(1s);
  EXPECT_GT(shownX(ann, ann), 130);

  server().matchOf(ann).close();
  ASSERT_TRUE(server().runUntil([&] { return ann.session().matchId == lobby && ann.replica().synced(); }));
  EXPECT_EQ(ann.replica().entities().size(), 1U);
  EXPECT_EQ(count(Count::Connects), 1U);
  EXPECT_EQ(host().stats().matches, 1U);
}

TEST_F(Moves, SeveralGoTogetherOrNotAtAll) {
  mw::Client& ann = join("ann", {.match = "lobby"});
  mw::Client& bob = join("bob", {.match = "lobby"});
  mw::Client& cy = join("cy", {.match = "duel"});
  mw::Match& lobby = server().matchOf(ann);
  lobby.moveTogether(lobby.players(), {.matchId = cy.session().matchId});
  server().run(200ms);
  EXPECT_EQ(events.back(), "the match has too few free seats");
  EXPECT_EQ(ann.session().match, "lobby");

  lobby.moveTogether(lobby.players(), {.match = "duel"});
  server().run(200ms);
  EXPECT_EQ(ann.session().match, "duel");
  EXPECT_EQ(ann.session().matchId, bob.session().matchId);
  EXPECT_TRUE(lobby.players().empty());
}

TEST_F(Moves, APlayerMovedDuringABlackoutResumesInTheNewMatch) {
  mw::Client& ann = join("ann", {.match = "lobby"});
  server().blackout(ann, 8s);
  server().playerOf(ann).moveTo({.match = "duel"});
  server().run(10s);
  EXPECT_EQ(ann.session().match, "duel");
  EXPECT_EQ(ann.replica().entities().size(), 2U);
}

TEST_F(Moves, AClientsOwnAreSubjectToTheLimitsOnJoins) {
  const auto lease = std::make_shared<int>();
  bool refuse = true, mayCreate = false;
  std::vector<bool> created;
  options.host.admitMove = [&](const auto&, mw::JoinRequest& request,
                               auto) -> mw::Outcome<mw::Answer<mw::JoinReply>> {
    if (refuse) return mw::ApiError{ErrorCode::RateLimited, "from here"};
    request.mayCreate = mayCreate;
    request.lease = lease;
    return mw::Answer<mw::JoinReply>{[&](const auto& moved) { created.push_back(moved && moved->created); }};
  };
  mw::Client& ann = join("ann", {.match = "lobby"});
  const auto move = [&] {
    std::string result;
    ann.move({.match = "lobby", .mode = JoinMode::Create, .partySize = 2},
             [&](const auto& moved) { result = moved ? "ok" : moved.error().message; });
    server().run(500ms);
    return result;
  };
  EXPECT_EQ(move(), "from here");
  refuse = false;
  EXPECT_EQ(move(), "too many matches were created from here");
  mayCreate = true;
  EXPECT_EQ(move(), "ok");
  EXPECT_EQ(created, (std::vector{false, true}));
  EXPECT_EQ(lease.use_count(), 2) << "the party's other seat holds it";
  server().run(31s);
  EXPECT_EQ(lease.use_count(), 1);
}

TEST_F(Moves, AClientsWrongCodesAreLimited) {
  mw::Client& ann = join("ann", {.match = "lobby"});
  std::vector<ErrorCode> errors;
  for (int count = 0; count < 20; ++count) {
    ann.move({.code = "AAAAAAAA"}, [&](const auto& moved) { errors.push_back(moved.error().code); });
    server().run(100ms);
  }
  EXPECT_EQ(errors.front(), ErrorCode::WrongCode);
  EXPECT_GE(std::ranges::count(errors, ErrorCode::RateLimited), 8);
  EXPECT_EQ(ann.state(), ClientState::Playing);
}

}  // namespace
}  // namespace dots
