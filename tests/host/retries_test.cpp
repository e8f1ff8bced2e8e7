// Leaves, cancels and joins, in any order and at any speed.
#include <random>

#include "host/dots.hpp"

namespace dots {
namespace {

const std::string claimOne = "the-first-claim-of-a-test", claimTwo = "the-second-claim-of-a-test";

/// HTTP whose requests wait until the test delivers them, also those that the client has called off.
class HeldHttp final : public mw::Http {
 public:
  std::unique_ptr<mw::HttpCall> post(const std::string& url, std::string json) override {
    auto call = std::make_unique<Call>();
    requests.push_back({url.ends_with("/v1/leave"), std::move(json), call->response});
    return call;
  }

  void deliver(TestServer& server, std::size_t index, bool loseAnswer = false) {
    const Request request = requests.at(index);
    requests.erase(requests.begin() + static_cast<std::ptrdiff_t>(index));
    const auto answer = [request, loseAnswer](int status, const std::string& body) {
      *request.response = loseAnswer ? mw::HttpResponse{0, "lost"} : mw::HttpResponse{status, body};
    };
    if (request.isLeave) {
      server.host().leave(*mw::parseLeaves(request.json), server.now());
      return answer(200, "{}");
    }
    server.host().join(
        {.options = *mw::parseJoinOptions(request.json)}, server.now(), [answer](const auto& reply) {
          reply ? answer(200, toJson(*reply)) : answer(httpStatus(reply.error().code), toJson(reply.error()));
        });
  }

  using Response = std::shared_ptr<std::optional<mw::HttpResponse>>;
  struct Request {
    bool isLeave;
    std::string json;
    Response response;
  };
  std::vector<Request> requests;

 private:
  struct Call final : mw::HttpCall {
    std::optional<mw::HttpResponse> poll(mw::transport::Time /*now*/) override { return *response; }
    Response response = std::make_shared<std::optional<mw::HttpResponse>>();
  };
};

/// Credentials are the user's id, and without any the player is a guest.
struct Retries : DotsTest {
  Retries() {
    game.authenticate([this](const mw::JoinOptions& request, const mw::AuthReply& reply) {
      if (slow) return waiting.push_back(reply);
      reply.accept({.userId = request.credentials});
    });
  }

  std::size_t seats() {
    const mw::HostStats stats = host().stats();
    return stats.players + stats.reserved + stats.dropped + stats.spectators;
  }
  std::size_t leave(const std::string& claim) {
    return host().leave(std::vector<mw::JoinClaim>{{claim}}, server().now());
  }

  bool slow = false;
  std::vector<mw::AuthReply> waiting;
};

TEST_F(Retries, AnnCancelsAtAnyMomentAndJoinsAgainAndThenMeetsBob) {
  options.link = {.delay = 40ms};
  addType("dots", {.seats = 2, .minPlayers = 2, .merge = mw::MergeRule::Never});
  for (const char* user : {"", "u1"}) {
    for (auto moment = 0ms; moment < 500ms; moment += 15ms) {
      SCOPED_TRACE(std::to_string(moment.count()) + " ms, as " + user);
      mw::Client& ann = addClient();
      ann.join({.match = "dots", .credentials = user});
      server().run(moment);
      ann.leave();
      ann.join({.match = "dots", .credentials = user});
      server().run(2s);
      ASSERT_EQ(seats(), 1U);
      mw::Client& bob = join("bob");
      ASSERT_EQ(ann.session().matchId, bob.session().matchId);
      ASSERT_EQ(bob.matchState(), mw::MatchState::Running);
      server().removeClient(ann);
      server().removeClient(bob);
      server().run(200ms);
    }
  }
  EXPECT_EQ(count(Count::Resumes) + count(Count::NoShows), 0U);
}

TEST_F(Retries, ACancelAtAnyMomentFreesTheSeatEvenIfNoDatagramGetsThrough) {
  options.link = {.delay = 40ms};
  for (auto moment = 0ms; moment < 500ms; moment += 15ms) {
    mw::Client& ann = addClient();
    ann.join({.match = "dots", .partySize = 3});
    server().run(moment);
    server().uplink(ann).blackout(server().now(), server().now() + 1h);
    ann.leave();
    server().run(200ms);
    ASSERT_EQ(seats() + host().stats().matches, 0U) << moment.count() << " ms";
  }
}

TEST_F(Retries, ALeaveAndAJoinGiveANewSeatWhetherTheGoodbyeIsLostOrLate) {
  for (const mw::transport::LinkConditions goodbye :
       {mw::transport::LinkConditions{.loss = 1}, {.delay = 30ms}, {.delay = 900ms}}) {
    events.clear();
    const mw::JoinOptions asAnn{.match = "dots", .name = "ann", .credentials = "u1"};
    mw::Client& ann = server().join(addClient(), asAnn);
    server().run(100ms);
    server().uplink(ann).setConditions(goodbye);
    ann.leave();
    server().uplink(ann).setConditions({});
    server().join(ann, asAnn);
    server().run(7s);
    EXPECT_EQ(events, (Strings{"join ann", "left ann", "join ann"}));
    EXPECT_EQ(ann.state(), ClientState::Playing);
    ann.leave();
    server().run(100ms);
  }
}

TEST_F(Retries, TheLastMessagesArriveBeforeTheNextJoinFreesTheSeat) {
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Chat>([&](mw::Player&, const Chat& chat) { events.push_back(chat.text); });
  });
  mw::Client& ann = join("ann");
  server().uplink(ann).blackout(server().now(), server().now() + 400ms);
  ann.send(Chat{"bye"});
  server().join(ann, {.match = "dots", .name = "ann"});
  EXPECT_EQ(events, (Strings{"join ann", "bye", "left ann", "join ann"}));
}

TEST_F(Retries, ALeaveWhileResumingFreesTheSeatWhenTheNetworkIsBack) {
  mw::Client& own = join("ann");
  mw::Client& vouched = addClient();
  vouched.connect(
      server().reserve({.options = {.match = "dots"}, .identity = mw::Identity{"u2", "bob"}})->ticket);
  ASSERT_TRUE(reaches(vouched, ClientState::Playing));
  for (const mw::Client* client : {&own, &vouched}) server().blackout(*client, 9s);
  server().run(7s);
  for (mw::Client* client : {&own, &vouched}) {
    ASSERT_EQ(client->state(), ClientState::Resuming);
    client->leave();
  }
  server().run(3500ms);
  EXPECT_EQ(seats(), 0U);
  EXPECT_EQ(std::ranges::count(events, "left ann") + std::ranges::count(events, "left bob"), 2);
}

TEST_F(Retries, AJoinWhoseAnswerWasLostHoldsNothingWhetherOrNotItIsTriedAgain) {
  mw::Client& ann = addClient();
  server().loseHttpReplies(ann, 1);
  ann.join({.match = "dots", .partySize = 2});
  EXPECT_EQ(endOf(ann), "join_failed");
  server().join(ann, {.match = "dots", .partySize = 2});
  EXPECT_EQ(seats(), 2U);

  server().loseHttpReplies(ann, 1);
  ann.join({.match = "dots", .isPrivate = true});
  EXPECT_EQ(endOf(ann), "join_failed");
  server().run(100ms);
  EXPECT_EQ(seats() + host().stats().matches, 0U);
}

TEST_F(Retries, ARequestThatIsSentTwiceGetsOneSeatUntilThatIsUsed) {
  const mw::JoinOptions request{.match = "dots", .isPrivate = true, .partySize = 2, .claim = claimOne};
  const auto first = reserve(request), second = reserve(request);
  EXPECT_EQ(std::tie(first->matchId, first->player, first->party),
            std::tie(second->matchId, second->player, second->party));
  EXPECT_EQ(seats(), 2U);
  mw::Client& ann = addClient();
  ann.connect(second->ticket);
  ASSERT_TRUE(reaches(ann, ClientState::Playing));
  EXPECT_EQ(refusal(request), "conflict");
}

TEST_F(Retries, AJoinThatWasOvertakenIsRefusedAlsoWhileItWaitsForAuthentication) {
  EXPECT_EQ(leave(claimOne), 0U);
  EXPECT_EQ(refusal({.match = "dots", .claim = claimOne}), "conflict");

  slow = true;
  mw::Client& ann = addClient();
  for (int count = 0; count < 2; ++count) {
    ann.join({.match = "dots"});
    server().run(100ms);
  }
  ASSERT_EQ(waiting.size(), 2U);
  for (const int index : {1, 0}) waiting[index].accept({.userId = "u1"});
  server().run(500ms);
  EXPECT_EQ(ann.state(), ClientState::Playing);
  EXPECT_EQ(count(Count::Joins), 1U);
}

TEST_F(Retries, NothingThatOthersKnowFreesASeat) {
  mw::Client& ann = join("ann", {.match = "dots", .credentials = "a-user-id-that-is-long"});
  const auto bob = reserve({.match = "dots", .partySize = 2, .claim = claimOne});
  for (const std::string& known :
       {ann.session().userId, ann.session().matchId, bob->party, claimTwo, std::string{}}) {
    EXPECT_EQ(host().leave(std::vector<mw::JoinClaim>{{known, bob->matchId}}, server().now()), 0U);
  }
  EXPECT_EQ(seats(), 3U);
  EXPECT_EQ(refusal({.match = "dots", .claim = "short"}), "bad_request");
  EXPECT_EQ(leave(claimOne), 1U);
  EXPECT_EQ(seats(), 1U);
}

TEST_F(Retries, ABadLeaveNamesItsFault) {
  const auto fault = [](const std::string& json) { return mw::parseLeaves(json).error().message; };
  EXPECT_EQ(fault("[]"), "the body must be a JSON object");
  EXPECT_EQ(fault("{}"), R"("leaves" is missing or empty)");
  EXPECT_EQ(fault(R"({"claim": 1})"), R"("claim" is not a key of a leave request)");
  EXPECT_EQ(fault(R"({"leaves": [{"claim": "abc"}]})"),
            R"("leaves" has a claim that is shorter than 16 bytes, and so could be guessed)");
  for (const std::string list : {"3", "[3]", "[{}]", R"([{"claim": 3}])", R"([{"claim": "a", "b": "c"}])"})
    EXPECT_TRUE(fault(R"({"leaves": )" + list + '}').starts_with(R"("leaves" must be a list)")) << list;
  EXPECT_EQ(fault(mw::toJson(std::vector<mw::JoinClaim>(17, {claimOne}))),
            R"("leaves" has more than 16 entries)");
}

TEST_F(Retries, OneDeviceOfAUserCannotCancelWhatAnotherAskedFor) {
  mw::Client& desk = join("ann", {.match = "dots", .credentials = "u1"});
  reserve({.match = "dots", .credentials = "u1", .claim = claimOne});
  EXPECT_EQ(leave(claimOne), 0U);
  server().run(200ms);
  ASSERT_EQ(desk.state(), ClientState::Playing);

  const auto ticket = reserve({.match = "dots", .credentials = "u1"});
  desk.leave();
  server().run(1s);
  mw::Client& phone = addClient();
  phone.connect(ticket->ticket);
  ASSERT_TRUE(reaches(phone, ClientState::Playing));

  reserve({.match = "dots", .credentials = "u1"});
  phone.leave();
  server().run(12s);
  EXPECT_EQ(events.back(), "left ann") << "once the ticket that kept the seat has expired";
}

TEST_F(Retries, ASeatThatWasKeptSurvivesOtherJoinsAndRepeatedReclaims) {
  options.link = {.delay = 40ms};
  mw::Client& ann = join("ann");
  xOf(ann) = 321;
  const std::string secret = ann.session().resume;
  ann.disconnect();
  server().join(ann, {.match = "dots", .isPrivate = true}).leave();
  ann.join({.resume = secret});
  server().run(70ms);
  ann.leave();
  server().run(500ms);
  for (const auto moment : {20ms, 100ms, 250ms}) {
    ann.join({.resume = secret});
    server().run(moment);
  }
  server().join(ann, {.resume = secret});
  server().join(ann, {.resume = ann.session().resume});
  EXPECT_EQ(shownX(ann, ann), 321);
}

TEST_F(Retries, ACancelLeavesARostersSeatHeldAndIsANoShowOnlyForABackendsTicket) {
  const auto made = host().create({.match = "dots", .roster = {{"u1", "Ann"}}}, server().now());
  reserve({.matchId = made->matchId, .credentials = "u1", .claim = claimOne});
  EXPECT_EQ(leave(claimOne), 0U);
  EXPECT_EQ(seats(), 1U);

  join("cy");
  mw::Client& bob = addClient();
  bob.connect(
      server().reserve({.options = {.match = "dots"}, .identity = mw::Identity{"u2", "Bob"}})->ticket);
  bob.leave();
  server().run(100ms);
  EXPECT_EQ(seats(), 2U);
  EXPECT_EQ(events, (Strings{"join cy", "no-show Bob"}));
}

TEST_F(Retries, AMemberOfAPartyCanLeaveAndComeBackWithItsCode) {
  addType("dots", {.seats = 3});
  mw::Client& lead = join("lead", {.match = "dots", .partySize = 3});
  const mw::JoinOptions withParty{.party = lead.joinReply().party};
  mw::Client& mate = join("mate", withParty);
  mate.leave();
  server().run(100ms);
  EXPECT_EQ(refusal({.matchId = lead.session().matchId}), "match_full") << "the party is still gathering";
  server().join(mate, withParty);
  join("third", withParty);
  EXPECT_EQ(refusal(withParty), "wrong_code");

  server().join(mate, withParty);
  EXPECT_EQ(server().playerOf(mate).info().party, 1U);
  mate.leave();
  server().run(100ms);
  EXPECT_EQ(refusal({.matchId = lead.session().matchId}), "ok");
  EXPECT_EQ(refusal(withParty), "match_full");
}

TEST_F(Retries, ABurstOfJoinsThatAllArriveLeavesOneSeat) {
  const auto http = std::make_shared<HeldHttp>();
  mw::Client& ann = addClient({.http = http});
  for (int count = 0; count < 50; ++count) ann.join({.match = "dots", .isPrivate = true});
  for (int tick = 0; tick < 120; ++tick, server().tick()) {
    if (!http->requests.empty()) http->deliver(server(), http->requests.size() - 1);
  }
  EXPECT_EQ(ann.state(), ClientState::Playing);
  EXPECT_EQ(seats(), 1U);
}

TEST_F(Retries, WhateverOvertakesWhatTheLastWishIsGrantedAndNothingElseIsHeld) {
  options.link = badLink;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random{seed};
    const auto http = std::make_shared<HeldHttp>();
    mw::Client& ann = addClient({.http = http});
    std::optional<mw::JoinOptions> wish;
    const auto run = [&](std::size_t ticks, bool losesAnswers) {
      for (; ticks > 0; --ticks, server().tick()) {
        if (http->requests.empty() || random() % 6 != 0) continue;
        http->deliver(server(), random() % http->requests.size(), losesAnswers && random() % 5 == 0);
      }
    };
    for (int step = 0; step < 6; ++step) {
      run(random() % 2 == 0 ? random() % 3 : random() % 40, true);
      wish.reset();
      if (random() % 3 != 0) {
        wish = {.match = "dots",
                .options = {{"map", std::to_string(random() % 2)}},
                .partySize = random() % 3 == 0 ? 2U : 1U,
                .credentials = seed % 2 == 0 ? "u1" : ""};
      }
      wish ? ann.join(*wish) : ann.leave();
    }
    run(240, false);
    ASSERT_EQ(ann.state() == ClientState::Playing, wish.has_value()) << ann.ending().message;
    ASSERT_EQ(seats(), wish ? wish->partySize : 0U);
    if (wish) {
      ASSERT_EQ(server().matchOf(ann).setup().options, wish->options);
    }
    ann.leave();
    ASSERT_TRUE(server().runUntil([&] { return run(1, false), seats() == 0; }, 4s));
    server().removeClient(ann);
  }
}

}  // namespace
}  // namespace dots
