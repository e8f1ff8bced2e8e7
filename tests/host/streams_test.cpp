// Reliable messages through outages, and in bulk.
#include "host/mail.hpp"

namespace dots {
namespace {

using Streams = MailTest;

TEST_F(Streams, TenASecondArriveOnceAndInOrderBothWaysThroughOutages) {
  options.link = badLink;
  Numbers heard;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Note>([&](mw::Player&, const Note& note) { heard.push_back(note.number); });
  });
  mw::Client& ann = join("ann");
  ann.onRefused([](const std::string&, const std::string& why) { ADD_FAILURE() << why; });
  for (int number = 0; number < 600; ++number) {
    if (number == 30 || number == 150) server().blackout(ann, 6s);
    if (number == 300) server().blackout(ann, 25s);
    server().playerOf(ann).send(Note{number});
    ASSERT_TRUE(ann.send(Note{number}));
    server().run(100ms);
  }
  server().run(2s);
  EXPECT_EQ(ann.stats().resumes, 3U);
  EXPECT_EQ(inboxOf(ann).notes, upTo(600));
  EXPECT_EQ(heard, upTo(600));
  EXPECT_FALSE(ann.session().missedMessages);
}

TEST_F(Streams, ThoseWhoseAcksWereLostAreNotRepeated) {
  Numbers heard;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Note>([&](mw::Player&, const Note& note) { heard.push_back(note.number); });
  });
  mw::Client& ann = server().join(addClient({.webSocketFallback = false}), {.match = "dots"});
  for (int number = 0; number < 2; ++number) {
    (number == 0 ? server().uplink(ann) : server().downlink(ann))
        .blackout(server().now(), server().now() + 12s);
    server().playerOf(ann).send(Note{number});
    ann.send(Note{number});
    server().run(20s);
  }
  EXPECT_GE(ann.stats().resumes, 2U);
  EXPECT_EQ(inboxOf(ann).notes, upTo(2));
  EXPECT_EQ(heard, upTo(2));
}

TEST_F(Streams, ARequestAndAMoveOutliveAnOutage) {
  std::optional<mw::Reply> later;
  addType("dots", {}, [&](mw::Match& match) {
    match.onRequest<Question>([&](mw::Player&, const Question&, const mw::Reply& reply) { later = reply; });
  });
  addType("lobby");
  mw::Client& ann = join("ann");
  Strings outcomes;
  ann.ask<Verdict>(Question{}, [&](const mw::Outcome<Verdict>& verdict) {
    outcomes.push_back(verdict ? std::to_string(verdict->number) : verdict.error().message);
  });
  server().run(100ms);
  server().blackout(ann, 20s);
  server().run(22s);
  later->send(Verdict{7});
  server().run(100ms);

  server().blackout(ann, 8s);
  ann.move({.match = "lobby"},
           [&](const auto& moved) { outcomes.push_back(moved ? moved->match : moved.error().message); });
  server().run(10s);
  EXPECT_EQ(outcomes, (Strings{"7", "lobby"}));
}

TEST_F(Streams, ThoseOfTheMatchBeforeComeAheadOfTheGreetingOfAMoveMadeMeanwhile) {
  addType("dots", {.keepWhenEmpty = 1min});
  addType("lobby", {},
          [](mw::Match& match) { match.onJoin([](mw::Player& player) { player.send(Note{1}); }); });
  for (const auto movedAfter : {1s, 7s}) {
    mw::Client& ann = join("ann");
    Strings order;
    ann.onMessage<Note>([&](const Note& note) { order.push_back(std::to_string(note.number)); });
    ann.onJoined([&](const mw::control::Joined& joined) { order.push_back(joined.match); });
    server().blackout(ann, 9s);
    server().run(movedAfter);
    server().playerOf(ann).send(Note{0});
    server().playerOf(ann).moveTo({.match = "lobby"});
    server().run(12s);
    EXPECT_EQ(order, (Strings{"0", "lobby", "1"}));
    server().removeClient(ann);
  }
}

TEST_F(Streams, AClientThatStartsAfreshIsToldThatItMissedSomeAndGetsNoneTwice) {
  mw::Client& before = join("ann");
  mw::Player& player = server().playerOf(before);
  player.send(Note{0});
  server().run(100ms);
  const std::string secret = before.session().resume;
  before.disconnect();
  server().run(6s);
  player.send(Note{1});

  mw::Client& after = server().join(addClient(), {.resume = secret});
  server().run(100ms);
  EXPECT_TRUE(after.session().missedMessages);
  EXPECT_EQ(inboxOf(after).notes, Numbers{1});

  // The same client carries on where it was.
  const std::string next = after.session().resume;
  after.disconnect();
  player.send(Note{2});
  server().run(100ms);
  server().join(after, {.resume = next});
  server().run(100ms);
  EXPECT_FALSE(after.session().missedMessages);
  EXPECT_EQ(inboxOf(after).notes, (Numbers{1, 2}));
}

TEST_F(Streams, AnAnswerToTheClientBeforeIsNotTakenForThisOnes) {
  std::vector<mw::Reply> replies;
  addType("dots", {}, [&](mw::Match& match) {
    match.onRequest<Question>(
        [&](mw::Player&, const Question&, const mw::Reply& reply) { replies.push_back(reply); });
  });
  mw::Client& before = join("ann");
  before.ask<Verdict>(Question{}, [](const auto&) {});
  server().run(100ms);
  mw::Client& after = server().join(addClient(), {.resume = before.session().resume});
  Numbers answers;
  after.ask<Verdict>(Question{},
                     [&](const mw::Outcome<Verdict>& verdict) { answers.push_back(verdict->number); });
  server().run(100ms);
  replies.at(0).send(Verdict{0});
  replies.at(1).send(Verdict{1});
  server().run(100ms);
  EXPECT_EQ(answers, Numbers{1});
}

TEST_F(Streams, ALimitCountsThemWhenTheyWereSent) {
  int heard = 0;
  addType("dots", {},
          [&](mw::Match& match) { match.onMessage<Note>([&](mw::Player&, const Note&) { ++heard; }); });
  mw::Client& ann = join("ann");
  server().blackout(ann, 20s);
  for (int count = 0; count < 200; ++count) {
    ann.send(Note{});
    server().run(50ms);
  }
  server().run(4s);
  for (int count = 0; count < 200; ++count) ann.send(Note{});
  server().run(9s);
  EXPECT_EQ(heard, 200 + 40) << "all that kept to the rate, and one burst of the rest";
}

struct Transfers : MailTest {
  /// Sends a level to each who joins.
  void addLevel(int pieces, const mw::MatchRules& rules = {}) {
    addType("dots", rules, [pieces](mw::Match& match) {
      match.onJoin([pieces](mw::Player& player) {
        for (int number = 0; number < pieces; ++number) player.send(makePiece(number));
      });
    });
  }
};

TEST_F(Transfers, TwentyMegabytesStreamWithinTheBudgetBesideStateAndSmallMessages) {
  options.link = {.delay = 10ms, .loss = 0.01};
  addLevel(84, {.budget = 500'000});
  mw::Client& ann = join("ann");
  mw::Player& player = server().playerOf(ann);
  const auto began = server().now();
  EXPECT_NEAR(player.queuedBytes(), 84 * 240'000, 200'000);
  ann.setInput(Steer{1});
  int notes = 0;
  for (; inboxOf(ann).pieces.size() < 84 && notes < 200; ++notes) {
    const std::uint64_t before = ann.stats().traffic.bytesReceived;
    player.send(Note{notes});
    server().run(1s);
    ASSERT_EQ(inboxOf(ann).notes, upTo(notes + 1));
    ASSERT_NEAR(shownX(ann, ann), xOf(ann), 12);
    ASSERT_LT(ann.stats().traffic.bytesReceived - before, 1.3 * 500'000);
  }
  EXPECT_EQ(inboxOf(ann).pieces, upTo(84));
  EXPECT_LT(ann.stats().traffic.bytesReceived,
            1.02 * 500'000 * std::chrono::duration<double>(server().now() - began).count());
  EXPECT_LT(notes, 70) << "it should use most of the budget";
  server().run(1s);
  EXPECT_EQ(player.queuedBytes(), 0U);
  EXPECT_EQ(count(Count::Drops), 0U);
}

TEST_F(Transfers, ShareATightBudgetEvenlyWithState) {
  addType("dots", {.budget = 20'000}, [](mw::Match& match) {
    for (int count = 0; count < 2000; ++count) match.world().spawn(Position{});
    match.world().registerSystem([](mw::Query<Position> all, mw::Match& self) {
      all.each([&](Position& at) { at.y = static_cast<float>(self.world().random().integer(0, 999)); });
    });
  });
  mw::Client& ann = join("ann");
  const mw::ClientStats before = ann.stats();
  server().playerOf(ann).send(makePiece(0, 200'000));
  server().run(18s);
  EXPECT_EQ(inboxOf(ann).pieces, Numbers{});
  EXPECT_NEAR(ann.stats().traffic.bytesReceived - before.traffic.bytesReceived, 18 * 20'000, 20'000);
  EXPECT_GT(ann.stats().snapshots - before.snapshots, 18U * 15);
  server().run(7s);
  EXPECT_EQ(inboxOf(ann).pieces, Numbers{0});
}

TEST_F(Transfers, GoOnWhereTheyWereAfterEachOutage) {
  options.link = badLink;
  addLevel(2, {.budget = 20'000});
  mw::Client& ann = join("ann");
  // No stretch of play is long enough for a whole message.
  for (int round = 0; round < 12; ++round) {
    server().blackout(ann, 6s);
    server().run(11s);
  }
  EXPECT_EQ(inboxOf(ann).pieces, upTo(2));
}

TEST_F(Transfers, AreFollowedByWhatTheSameTickSentAfterThem) {
  mw::Client& ann = join("ann");
  Strings order;
  ann.onMessage([&](const mw::Record& message, std::uint64_t) { order.push_back(message.type().name()); });
  mw::Player& player = server().playerOf(ann);
  player.send(makePiece(0));
  player.send(Note{0});
  player.send(Chat{"done"});
  server().run(1s);
  EXPECT_EQ(order, Strings{});
  player.send(Note{1});
  player.send(makePiece(1, 10));
  server().run(5s);
  EXPECT_EQ(order, (Strings{"note", "note", "piece", "chat", "piece"}));
  EXPECT_EQ(inboxOf(ann).notes, upTo(2));
  EXPECT_EQ(inboxOf(ann).pieces, upTo(2));
}

struct LevelPart {
  std::string tiles;
};
struct LevelDone {};

TEST_F(Transfers, WorkAsTheManualShows) {
  game.message<LevelPart>("part", {mw::field("tiles", &LevelPart::tiles).maxBytes(100'000)});
  game.message<LevelDone>("done", {});
  const std::vector<LevelPart> level(5, {std::string(100'000, '#')});
  game.match("level", {}, [&level](mw::Match& match) {
    match.onJoin([&level](mw::Player& player) {
      player.setBudget(500'000);
      for (const LevelPart& part : level) player.send(part);
      player.send(LevelDone{});
    });
  });
  mw::Client& ann = addClient();
  Strings order;
  ann.onMessage([&](const mw::Record& message, std::uint64_t) { order.push_back(message.type().name()); });
  ann.join({.match = "level"});
  server().run(1500ms);
  EXPECT_EQ(order, (Strings{"part", "part", "part", "part", "part", "done"}));
}

TEST_F(Transfers, ShowInTheQueueFromTheNextTick) {
  std::vector<std::size_t> queued;
  addType("dots", {.snapshotInterval = 30}, [&](mw::Match& match) {
    match.world().registerSystem([&](mw::Match& self) {
      if (self.players().empty()) return;
      queued.push_back(self.players()[0]->queuedBytes());
      if (queued.size() == 40) self.sendToAll(makePiece(0));
    });
  });
  const mw::Client& ann = join("ann");
  ASSERT_TRUE(server().runUntil([&] { return queued.size() > 50 && queued.back() == 0; }));
  EXPECT_EQ(queued[39], 0U);
  EXPECT_EQ(queued[40], 240'000U);
  EXPECT_EQ(inboxOf(ann).pieces, Numbers{0});
}

TEST_F(Transfers, FinishBeforeTheEndOfTheirMatchButNotBeforeAKick) {
  addLevel(2);
  mw::Client &ann = join("ann"), &bob = join("bob");
  server().playerOf(bob).kick("out");
  EXPECT_EQ(endOf(bob, 500ms), "kicked");
  server().matchOf(ann).close();
  EXPECT_EQ(endOf(ann), "finished");
  EXPECT_EQ(inboxOf(ann).pieces, upTo(2));
}

TEST_F(Transfers, ThatAreSentALittleEachTickHoldUpNoSmallMessage) {
  addType("dots", {}, [](mw::Match& match) {
    match.onRequest<Question>([](mw::Player&, const Question& question) { return Verdict{question.number}; });
    match.world().registerSystem([number = 0](mw::Match& self) mutable {
      if (!self.players().empty() && number < 400) self.sendToAll(makePiece(number++, 4000));
    });
  });
  mw::Client& ann = join("ann");
  server().run(2s);
  for (int number = 0; number < 10; ++number) {
    bool answered = false;
    ann.ask<Verdict>(Question{},
                     [&](const mw::Outcome<Verdict>& verdict) { answered = static_cast<bool>(verdict); });
    ASSERT_TRUE(server().runUntil([&] { return answered; }, 300ms)) << number;
    server().run(1s);
  }
  server().run(20s);
  EXPECT_EQ(inboxOf(ann).pieces, upTo(400));
}

TEST_F(Transfers, AnUploadDoesNotTimeOutTheRequestBehindIt) {
  options.link = {.delay = 100ms};
  addType("dots", {}, [](mw::Match& match) {
    match.onMessage<Piece>([](mw::Player&, const Piece&) {});
    match.onRequest<Question>([](mw::Player&, const Question&) { return Verdict{7}; });
  });
  mw::Client& ann = join("ann");
  for (int number = 0; number < 12; ++number) ann.send(makePiece(number));
  int answer = 0;
  ann.ask<Verdict>(Question{},
                   [&](const mw::Outcome<Verdict>& verdict) { answer = verdict ? verdict->number : -1; });
  server().run(15s);
  EXPECT_EQ(answer, 0);
  server().run(25s);
  EXPECT_EQ(answer, 7);
}

TEST_F(Transfers, ALongOneHoldsUpNoMoveOrOperatorAndTheClientIsTold) {
  addLevel(20);
  addType("lobby");
  mw::Client &ann = join("ann"), &bob = join("bob");
  server().run(1s);
  std::optional<bool> moved;
  ann.move({.match = "lobby"}, [&](const auto& outcome) { moved = static_cast<bool>(outcome); });
  server().run(500ms);
  EXPECT_EQ(moved, true);
  EXPECT_TRUE(ann.session().missedMessages);
  ASSERT_TRUE(host().close(bob.session().matchId, ""));
  EXPECT_EQ(endOf(bob, 500ms), "closed");
  EXPECT_TRUE(bob.session().missedMessages);

  // One that is sent for the parting is waited for.
  for (int number = 0; number < 3; ++number) server().playerOf(ann).send(makePiece(number));
  server().playerOf(ann).moveTo({.match = "lobby", .mode = mw::JoinMode::Create});
  server().run(15s);
  EXPECT_EQ(inboxOf(ann).pieces, upTo(3));
  EXPECT_FALSE(ann.session().missedMessages);
}

TEST_F(Transfers, OutliveAnOutageLongAfterTheirMatchHasClosed) {
  addLevel(20);
  mw::Client& ann = join("ann");
  server().matchOf(ann).close();
  server().run(50s);
  server().blackout(ann, 7s);
  EXPECT_EQ(endOf(ann, 60s), "finished");
  EXPECT_EQ(inboxOf(ann).pieces, upTo(20));
  EXPECT_FALSE(ann.session().missedMessages);
}

TEST_F(Transfers, PastTheLimitEndTheSeatOnceAndWithTheReason) {
  mw::Client &ann = join("ann"), &bob = join("bob");
  const Piece piece{0, std::string(240'000, 'x')};
  for (int count = 0; count < 1100; ++count) server().playerOf(ann).send(piece);
  EXPECT_EQ(endOf(ann, 1s), "too_slow");
  EXPECT_TRUE(logged("removed: more than 256 MB of messages were waiting"));
  EXPECT_EQ(bob.state(), ClientState::Playing);
}

}  // namespace
}  // namespace dots
