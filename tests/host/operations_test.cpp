// Isolation, jobs, the operator's calls and drain.
#include <future>

#include "host/dots.hpp"

namespace dots {
namespace {

using Isolation = DotsTest;

TEST_F(Isolation, ASystemThatThrowsEndsItsMatchAloneAndTheLogHasTheDetails) {
  addType("dots");
  addType("bomb", {}, [](mw::Match& match) {
    match.world().registerSystem("fuse", [](const mw::Time& time) {
      if (time.tick == 100) throw std::runtime_error("secret\ndetail");
    });
  });
  mw::Client& ann = join("ann");
  mw::Client& bob = join("bob", {.match = "bomb"});
  ann.setInput(Steer{1});
  EXPECT_EQ(endOf(bob), "error");
  EXPECT_EQ(bob.ending().message.find("secret"), std::string::npos);
  EXPECT_TRUE(
      logged("match=" + bob.session().matchId + R"( the system "fuse" threw at tick 101: secret\x0adetail)"));
  EXPECT_EQ(events.back(), "error bob");
  EXPECT_GT(shownX(ann, ann), 180);
  EXPECT_EQ(join("cy", {.match = "bomb"}).state(), ClientState::Playing);
}

/// The seeds of the root and of two matches.
std::vector<mw::Seed::Words> secretsOfAHost(std::optional<std::uint64_t> hostSeed) {
  struct : mw::transport::DatagramSink {
    void send(const mw::transport::Datagram& /*datagram*/) override {}
  } sink;
  std::vector<mw::Seed::Words> secrets;
  const auto note = [&](mw::World& world) {
    EXPECT_EQ(world.seed().kind(), mw::Seed::Kind::Secret);
    secrets.push_back(world.seed().words());
  };
  mw::Game game{"seeds"};
  game.onStart(note);
  game.match("seeds", {}, [&](mw::Match& match) {
    note(match.world());
    EXPECT_EQ(std::ranges::count(secrets.back(), match.setup().seed), 0);
  });
  const auto address = mw::transport::Address::v4({127, 0, 0, 1}, 1);
  mw::Host host{game, {.publicAddresses = {address}, .seed = hostSeed}, &sink, {}};
  EXPECT_TRUE(host.create({.match = "seeds"}, {}) && host.create({.match = "seeds"}, {}));
  return secrets;
}

TEST_F(Isolation, EachWorldHas256SecretBitsOfItsOwnWhichOnlyATestCanRepeat) {
  EXPECT_EQ(secretsOfAHost(1), secretsOfAHost(1));
  std::set<std::uint64_t> words;
  for (int host = 0; host < 2; ++host) {
    for (const mw::Seed::Words& secret : secretsOfAHost(std::nullopt))
      words.insert(secret.begin(), secret.end());
  }
  EXPECT_EQ(words.size(), 2U * 3 * 4);
}

TEST_F(Isolation, WhereverTheGameThrowsEachPlayerWhoJoinedLeavesOnce) {
  std::string place;
  const auto trip = [&](const std::string& here) {
    if (place == here) throw std::runtime_error(here);
  };
  addType("dots", {}, [&](mw::Match& match) {
    trip("set-up");
    match.onJoin([&](mw::Player&) { trip("join"); });
    match.onLeave([&](mw::Player&) { trip("leave"); });
    match.onClose([&](EndReason) { trip("close"); });
    match.setRule([&](const mw::Player&, mw::Entity) { return trip("rule"), true; });
    match.world().onEntityDespawn([&](const mw::RemovalEvent&) { trip("despawn"); });
    match.world().spawn(Position{});
  });
  for (const char* where : {"join", "leave", "close", "rule", "despawn"}) {
    SCOPED_TRACE(where);
    place.clear();
    events.clear();
    mw::Client &ann = join("ann"), &bob = join("bob");
    place = where;
    addClient().join({.matchId = ann.session().matchId, .name = "cy"});
    server().run(200ms);
    bob.leave();
    server().run(200ms);
    static_cast<void>(host().close(ann.session().matchId));
    EXPECT_EQ(endOf(ann), place == "close" ? "closed" : "error");
    const auto joins =
        std::ranges::count_if(events, [](const std::string& event) { return event.starts_with("join"); });
    EXPECT_EQ(std::ssize(events), 2 * joins);
    EXPECT_EQ(host().stats().matches, 0U);
  }
  place = "set-up";
  EXPECT_EQ(refusal({.match = "dots"}), "internal");
}

TEST_F(Isolation, AnEventFromOutsideAMatchIsRefusedSinceItWouldNotReplay) {
  addType("dots", {.seats = 1});
  mw::Client &ann = join("ann"), &bob = join("bob");
  mw::World& target = server().matchOf(bob).world();
  Strings heard;
  target.observe<Chat>([&](const Chat& chat) { heard.push_back(chat.text); });
  target.parent()->observe<Chat>([&](const Chat& chat) { heard.push_back(chat.text); });
  target.events().sendTo(*target.parent(), Chat{"out"});
  target.createScene("cellar")->events().sendTo(target, Chat{"from within"});
  EXPECT_ANY_THROW(target.parent()->events().sendTo(target, Chat{"from the root"}));

  server().matchOf(ann).world().registerSystem([&](mw::Events& own) { own.sendTo(target, Chat{"across"}); });
  EXPECT_EQ(endOf(ann), "error");
  EXPECT_TRUE(logged("Use Match::tell"));
  EXPECT_EQ(heard, (Strings{"out", "from within"}));
  EXPECT_EQ(bob.state(), ClientState::Playing);
}

TEST_F(Isolation, ALongNoticeIsCutBetweenCharacters) {
  mw::Client& ann = join("ann");
  server().matchOf(ann).close(std::string(999, 'x') + "\u00e9");
  EXPECT_EQ(endOf(ann), "finished");
  EXPECT_EQ(ann.ending().message, std::string(999, 'x'));
}

TEST_F(Isolation, TenMillisecondsOfWorkPerTickStillGivesSixtyTicksASecond) {
  addType("dots", {}, [&](mw::Match& match) { match.world().registerSystem([&] { server().spend(10ms); }); });
  mw::Match& match = server().matchOf(join("ann"));
  const std::uint64_t before = match.tick();
  server().run(60s);
  EXPECT_NEAR(match.tick() - before, 3600, 1);
  EXPECT_NEAR(host().stats().load, 0.6, 0.01);
}

TEST_F(Isolation, LatenessIsMeasuredForEachMatch) {
  addType("dots", {.seats = 1},
          [&](mw::Match& match) { match.world().registerSystem([&] { server().spend(2ms); }); });
  for (int count = 0; count < 3; ++count) ASSERT_TRUE(reserve());
  server().tick();
  server().spend(host().nextDeadline() - server().now());
  const mw::TickReport* report = host().tickIfDue(server().now());
  ASSERT_EQ(report->matches.size(), 3U);
  EXPECT_EQ(report->matches[0].lateness, 0ms);
  EXPECT_EQ(report->matches[2].lateness, 4ms);
  EXPECT_EQ(report->matches[2].duration, 2ms);
  EXPECT_EQ(report->duration, 6ms);
}

TEST_F(Isolation, NearlyFullTicksRefuseNewPlayersButNotResumes) {
  auto work = 16ms;
  addType("dots", {}, [&](mw::Match& match) { match.world().registerSystem([&] { server().spend(work); }); });
  mw::Client& ann = join("ann");
  server().run(5s);
  const mw::ApiError error = reserve().error();
  EXPECT_EQ(error.code, ErrorCode::Overloaded);
  EXPECT_EQ(httpStatus(error.code), 503);
  EXPECT_GT(error.retryAfter, 0s);
  EXPECT_EQ(refusal({.resume = ann.session().resume}), "ok");
  work = 1ms;
  server().run(1s);
  EXPECT_EQ(refusal({.match = "dots"}), "ok");
}

TEST_F(Isolation, AServerAtItsLimitsAsksToRetry) {
  options.host.maxMatches = 1;
  options.host.maxPlayers = 2;
  EXPECT_EQ(refusal({.match = "dots", .partySize = 3}), "server_full");
  EXPECT_EQ(refusal({.match = "dots"}), "ok");
  EXPECT_EQ(refusal({.match = "dots", .mode = mw::JoinMode::Create}), "server_full");
  EXPECT_EQ(refusal({.match = "dots"}), "ok");
  EXPECT_EQ(refusal({.match = "dots"}), "server_full");
  server().run(12s);
  EXPECT_EQ(refusal({.match = "dots"}), "ok");
}

TEST_F(Isolation, GarbageTruncatedReplayedAndForgedDatagramsAreCountedAndDisturbNothing) {
  mw::Client& ann = join("ann");
  ann.setInput(Steer{1});
  mw::transport::Datagram seen;
  std::vector<std::uint8_t> bytes;
  server().onDatagram([&](const mw::transport::Datagram& datagram) {
    seen = datagram;
    bytes.assign(datagram.bytes.begin(), datagram.bytes.end());
  });
  server().run(200ms);
  const float before = xOf(ann);
  const std::uint64_t dropsBefore = host().drops().total();
  for (int round = 0; round < 60; ++round) {
    std::vector<std::uint8_t> forged = bytes, garbage(300, 0xff),
                              truncated(bytes.begin(), bytes.begin() + 10);
    forged[1] ^= 0x80;
    for (const auto* each : {&bytes, &forged, &garbage, &truncated}) {
      host().receive({seen.from, seen.to, *each}, server().now());
    }
    server().tick();
  }
  EXPECT_EQ(host().drops().total() - dropsBefore, 240U);
  EXPECT_EQ(xOf(ann) - before, 60);
}

TEST_F(Isolation, ARepairedValueIsCountedAndLoggedOnce) {
  addType("dots", {.seats = 1}, [](mw::Match& match) { match.world().spawn(Position{-5, 0}); });
  join("ann");
  join("bob");
  EXPECT_GE(count(Count::ValuesClamped), 2U);
  const std::string log = server().log();
  ASSERT_NE(log.find("position.x"), std::string::npos);
  EXPECT_EQ(log.find("position.x"), log.rfind("position.x"));
}

using Jobs = DotsTest;

TEST_F(Jobs, ResultsComeBackInOrderAndAFailureEndsNothing) {
  mw::Client& ann = join("ann");
  Strings results;
  const auto note = [&](const mw::JobResult& result) {
    results.push_back((result.ok ? "+" : "-") + result.text);
  };
  mw::Match& match = server().matchOf(ann);
  match.startJob([] { return std::string{"saved"}; }, note);
  match.startJob([] { throw std::runtime_error("disk full"); }, note);
  match.startJob([owned = std::make_unique<int>()] {}, note);
  server().tick(3);
  EXPECT_EQ(results, (Strings{"+saved", "-disk full", "+"}));
  EXPECT_TRUE(logged("a job threw: disk full"));
  EXPECT_EQ(ann.state(), ClientState::Playing);
}

TEST_F(Jobs, AreBoundedButThoseOfAClosingMatchAreAlwaysTakenAndDrainWaitsForThem) {
  options.host.maxJobs = 4;
  int saved = 0, refused = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.onLeave([&](mw::Player&) { match.startJob([&] { ++saved; }); });
    match.onMessage<Chat>([&match](mw::Player&, const Chat&) {
      match.world().registerSystem([] { throw std::runtime_error("bug"); });
    });
  });
  mw::Client& ann = join("ann");
  server().holdJobs();
  for (int count = 0; count < 6; ++count) {
    server().matchOf(ann).startJob([] {}, [&](const mw::JobResult& result) { refused += result.ok ? 0 : 1; });
  }
  server().tick(2);
  EXPECT_EQ(refused, 2);
  EXPECT_EQ(refusal({.match = "dots"}), "overloaded");

  ann.send(Chat{});
  EXPECT_EQ(endOf(ann), "error");
  host().drain(server().now());
  server().run(10s);
  EXPECT_FALSE(host().finished());
  server().holdJobs(false);
  server().tick(2);
  EXPECT_EQ(saved, 1);
  EXPECT_TRUE(host().finished());
}

TEST_F(Jobs, OnThreadsOneMatchsSlowJobHoldsUpNeitherTicksNorOtherMatches) {
  options.host.jobThreads = 2;
  addType("dots", {.seats = 1});
  mw::Client &ann = join("ann"), &bob = join("bob");
  std::promise<void> gate, otherRan;
  Strings order;
  server().matchOf(ann).startJob([&] { gate.get_future().wait(), order.emplace_back("first"); });
  server().matchOf(ann).startJob([&] { order.emplace_back("second"); });
  server().matchOf(bob).startJob([&] { otherRan.set_value(); });
  server().tick(10);
  otherRan.get_future().wait();
  gate.set_value();
  running.reset();
  EXPECT_EQ(order, (Strings{"first", "second"}));
}

using Admin = DotsTest;

TEST_F(Admin, ListsAndInspects) {
  options.link = {.delay = 50ms};
  mw::Client& ann = join("ann");
  ASSERT_TRUE(reserve());
  server().run(2s);
  const mw::MatchSummary summary = host().matches().at(0);
  EXPECT_EQ(summary.id, ann.session().matchId);
  EXPECT_EQ((std::array{summary.seats, summary.players, summary.reserved}), (std::array{16U, 1U, 1U}));
  const mw::MatchDetail detail = *host().inspect(summary.id);
  EXPECT_EQ(detail.entities, 1U);
  EXPECT_EQ(detail.systems.at(0).name, "move");
  EXPECT_EQ(detail.bytesByComponent.at(2).first, "position");
  EXPECT_GT(detail.bytesByComponent.at(2).second, 0U);
  EXPECT_EQ(detail.players.at(0).info.name, "ann");
  EXPECT_GE(detail.players.at(0).roundTrip, 100ms);
  EXPECT_LE(detail.players.at(0).roundTrip, 160ms);
  EXPECT_FALSE(host().inspect("nothing"));
}

TEST_F(Admin, AKickedPlayerIsToldAndCannotResume) {
  mw::Client &ann = join("ann"), &bob = join("bob");
  EXPECT_FALSE(host().kick(ann.session().matchId, mw::PlayerId{99}));
  EXPECT_TRUE(host().kick(ann.session().matchId, ann.session().player, "cheating"));
  EXPECT_EQ(endOf(ann), "kicked");
  EXPECT_EQ(ann.ending().message, "cheating");
  server().run(100ms);
  EXPECT_EQ(refusal({.resume = ann.session().resume}), "wrong_code");
  EXPECT_EQ(bob.replica().entities().size(), 1U);
}

TEST_F(Admin, APausedMatchKeepsItsPlayersTakesNewOnesAndGoesOn) {
  mw::Client& ann = join("ann");
  ann.setInput(Steer{1});
  ASSERT_TRUE(host().pause(ann.session().matchId));
  server().run(60s);
  mw::Client& bob = join("bob");
  EXPECT_EQ(shownX(bob, ann), 100);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Paused);
  EXPECT_EQ(bob.matchState(), mw::MatchState::Paused);
  ASSERT_TRUE(host().resume(ann.session().matchId));
  server().tick(60);
  EXPECT_EQ(xOf(ann), 160);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
  EXPECT_EQ(count(Count::Drops), 0U);
}

TEST_F(Admin, ClosingUnloadsInOneStepAndTheNoticeOutlivesTheMatch) {
  options.link = {.delay = 50ms, .loss = 0.3};
  const auto held = std::make_shared<int>();
  addType("dots", {}, [&](mw::Match& match) { match.world().spawn(held); });
  mw::Client& ann = join("ann");
  ASSERT_TRUE(host().close(ann.session().matchId, "maintenance"));
  EXPECT_EQ(held.use_count(), 1);
  EXPECT_EQ(events.back(), "closed ann");
  EXPECT_EQ(host().stats().matches + host().stats().players, 0U);
  EXPECT_EQ(endOf(ann), "closed");
  EXPECT_EQ(ann.ending().message, "maintenance");
}

TEST_F(Admin, CommandsReachTheGameFromOperatorsAndOtherMatches) {
  Strings heard, answers;
  addType("dots", {.seats = 1}, [&](mw::Match& match) {
    match.onCommand("say", [&](const std::string& text) { return heard.emplace_back(text) + '!'; });
  });
  mw::Client &ann = join("ann"), &bob = join("bob");
  const auto command = [&](const std::string& name) {
    host().command(ann.session().matchId, name, "hi", [&](const mw::Outcome<std::string>& answer) {
      answers.push_back(answer ? *answer : answer.error().message);
    });
  };
  command("say");
  command("sing");
  server().matchOf(bob).tell(ann.session().matchId, "say", "from bob");
  server().tick(2);
  ASSERT_TRUE(host().close(ann.session().matchId));
  command("say");
  EXPECT_EQ(heard, (Strings{"hi", "from bob"}));
  EXPECT_EQ(answers, (Strings{"hi!", R"(the match has no command "sing")", "no match has that id"}));
}

using Drain = DotsTest;

TEST_F(Drain, WithNoPlayersFinishesAtOnce) {
  ASSERT_TRUE(reserve());
  host().drain(server().now() + 1h);
  EXPECT_TRUE(host().finished());
}

TEST_F(Drain, RefusesNewPlayersAllowsResumeAndTellsWhoeverIsLeft) {
  addType("dots");
  addType("quick", {}, [](mw::Match& match) { match.onDrain([&match] { match.close("see you"); }); });
  addType("pair", {.minPlayers = 2});
  mw::Client &ann = join("ann"), &bob = join("bob", {.match = "quick"}), &cy = join("cy", {.match = "pair"});
  host().drain(server().now() + 20s);
  EXPECT_EQ(refusal({.match = "dots"}), "draining");
  EXPECT_EQ(refusal({.matchId = ann.session().matchId}), "draining");
  EXPECT_EQ(endOf(bob, 1s), "finished");
  EXPECT_EQ(endOf(cy, 1s), "shutdown") << "a match that can never start should not wait";

  server().blackout(ann, 6s);
  server().run(19s);
  EXPECT_EQ(ann.stats().resumes, 1U);
  EXPECT_FALSE(host().finished());
  EXPECT_EQ(endOf(ann, 2s), "shutdown");
  EXPECT_TRUE(server().runUntil([&] { return host().finished(); }, 100ms));
}

TEST_F(Drain, ClosingNowRunsEveryHookAndDoesNotWaitLongForTheSilent) {
  mw::Client &ann = join("ann"), &gone = join("gone");
  server().freeze(gone);
  host().closeNow();
  EXPECT_EQ(events, (Strings{"join ann", "join gone", "shutdown ann", "shutdown gone"}));
  EXPECT_TRUE(server().runUntil([&] { return host().finished(); }, 600ms));
  EXPECT_EQ(endOf(ann), "shutdown");
}

}  // namespace
}  // namespace dots
