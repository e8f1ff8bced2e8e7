// What a client has and is told when its seat ends.
#include "host/mail.hpp"
#include "matchwood/client/interpolation.hpp"

namespace dots {
namespace {

struct Endings : MailTest {
  /// Plays to the end, and gives the winner as a game that reads it each frame last saw it.
  int lastWinner(const mw::Client& client) {
    int winner = -1;
    EXPECT_TRUE(server().runUntil(
        [&] {
          if (const auto shown = client.replica().state().tryGet<Winner>()) winner = shown->number;
          return client.state() == ClientState::Ended;
        },
        30s));
    return winner;
  }
  static void win(mw::Match& match, int number) { match.world().get<Winner>().number = number; }
  void addDuel(const mw::MatchRules& rules = {}) {
    addType("dots", rules, [](mw::Match& match) {
      match.world().bindResource(Winner{});
      match.onLeave([&match](mw::Player&) { win(match, 99); });
    });
  }
};

TEST_F(Endings, TheLastStateArrivesBeforeTheLastMessagesAndTheEnd) {
  options.link = {.delay = 50ms, .jitter = 20ms, .loss = 0.3};
  addDuel();
  for (int round = 1; round <= 20; ++round) {
    mw::Client& ann = addClient();
    int atMessage = 0;
    ann.onMessage<Note>([&](const Note&) { atMessage = ann.replica().state().get<Winner>().number; });
    server().join(ann, {.match = "dots"});
    server().tick(round);
    mw::Match& match = server().matchOf(ann);
    win(match, round);
    match.sendToAll(Note{});
    match.close();
    EXPECT_EQ(lastWinner(ann), round);
    EXPECT_EQ(atMessage, round);
    EXPECT_EQ(ann.ending().reason, EndReason::Finished);
    server().removeClient(ann);
  }
}

TEST_F(Endings, TheInterpolationShowsTheLastState) {
  options.link = {.delay = 50ms};
  addDuel();
  mw::Client& ann = addClient();
  mw::Interpolation view{ann};
  int atMessage = 0;
  view.onMessage<Note>([&](const Note&) { atMessage = view.state().get<Winner>().number; });
  server().join(ann, {.match = "dots"});
  server().run(1s);
  mw::Match& match = server().matchOf(ann);
  xOf(ann) = 500;
  win(match, 3);
  match.sendToAll(Note{});
  match.close();
  float shown = 0;
  ASSERT_TRUE(server().runUntil([&] {
    view.each<Position>([&](const mw::InterpolatedEntity&, const Position& at) { shown = at.x; });
    return ann.state() == ClientState::Ended;
  }));
  EXPECT_EQ(shown, 500);
  EXPECT_EQ(atMessage, 3);
}

TEST_F(Endings, TheLastStateIsWholeHoweverLarge) {
  addDuel({.budget = 8000});
  mw::Client& ann = join("ann");
  std::size_t spawned = 0;
  ann.replica().onSpawn([&](const mw::ReplicaEntity&) { ++spawned; });
  mw::Match& match = server().matchOf(ann);
  match.onClose([&match](EndReason) {
    for (int count = 0; count < 3000; ++count)
      match.world().spawn(Position{static_cast<float>(count * count % 9973), 0});
  });
  match.close();
  EXPECT_EQ(endOf(ann), "finished");
  EXPECT_EQ(spawned, 3000U);
}

TEST_F(Endings, AClientThatWasAwayGetsTheLastStateItsMessagesAndTheReason) {
  addDuel();
  for (const auto closedAfter : {0s, 1s, 7s}) {
    mw::Client& ann = join("ann");
    int respawned = 0;
    ann.replica().onSpawn([&](const mw::ReplicaEntity&) { ++respawned; });
    mw::Match& match = server().matchOf(ann);
    server().blackout(ann, 12s);
    server().run(closedAfter);
    win(match, 5);
    match.sendToAll(Note{0});
    match.close("well played");
    EXPECT_EQ(lastWinner(ann), 5);
    EXPECT_EQ(inboxOf(ann).notes, Numbers{0});
    EXPECT_EQ(ann.ending().reason, EndReason::Finished);
    EXPECT_EQ(ann.ending().message, "well played");
    EXPECT_EQ(respawned, 0);
    server().removeClient(ann);
  }
}

TEST_F(Endings, AKickIsRememberedLongAfterTheGracePeriodAndToldOnce) {
  mw::Client& ann = join("ann");
  server().freeze(ann);
  server().run(7s);
  server().playerOf(ann).kick("idle");
  server().run(10min);
  server().freeze(ann, false);
  EXPECT_EQ(endOf(ann), "kicked");
  EXPECT_EQ(ann.ending().message, "idle");
  server().run(100ms);
  EXPECT_EQ(refusal({.resume = ann.session().resume}), "wrong_code");
}

TEST_F(Endings, AClientThatWasAwayLearnsThatAnotherHasItsSeat) {
  mw::Client& ann = join("ann");
  server().blackout(ann, 9s);
  server().run(6s);
  const mw::Client& other = server().join(addClient(), {.resume = ann.session().resume});
  EXPECT_EQ(endOf(ann), "replaced");
  EXPECT_EQ(other.state(), ClientState::Playing);
}

TEST_F(Endings, AClientThatHasOnlyATicketLearnsThatItsMatchHasClosed) {
  const mw::JoinReply seat = *reserve();
  ASSERT_TRUE(host().close(seat.matchId, "called off"));
  mw::Client& ann = addClient();
  ann.connect(seat.ticket);
  EXPECT_EQ(endOf(ann), "closed");
  EXPECT_EQ(ann.ending().message, "called off");
}

TEST_F(Endings, TheClientIsToldWhichMessagesCameTooLate) {
  options.link = {.delay = 50ms};
  Numbers heard;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Note>([&](mw::Player& from, const Note& note) {
      heard.push_back(note.number);
      if (note.number == 3) from.kick("enough");
    });
  });
  mw::Client& ann = join("ann");
  int sent = 0, refused = 0;
  ann.onRefused([&](const std::string&, const std::string&) { ++refused; });
  for (; ann.send(Note{sent}); ++sent) server().tick(2);
  EXPECT_GT(refused, 0);
  EXPECT_EQ(heard, upTo(sent - refused));
}

TEST_F(Endings, ACallbackThatThrowsKeepsNoOtherFromRunning) {
  addType("dots", {}, [](mw::Match& match) {
    match.onRequest<Question>([](mw::Player&, const Question&, const mw::Reply&) {});
  });
  mw::Client& ann = join("ann");
  Strings calls;
  const auto thrower = [&](const std::string& name) {
    return [&calls, name](const auto&) {
      calls.push_back(name);
      throw std::runtime_error{name};
    };
  };
  ann.onMessage<Note>(thrower("note"));
  ann.onMessage<Note>(thrower("note again"));
  ann.ask<Verdict>(Question{}, thrower("first"));
  ann.ask<Verdict>(Question{}, thrower("second"));
  ann.onState(thrower("state"));
  server().run(100ms);
  server().playerOf(ann).send(Note{});
  server().playerOf(ann).kick("out");
  Strings errors;
  for (int tick = 0; tick < 20; ++tick) {
    try {
      server().tick();
    } catch (const std::runtime_error& error) {
      errors.emplace_back(error.what());
    }
  }
  EXPECT_EQ(errors, (Strings{"note", "first"})) << "the first of each poll";
  EXPECT_EQ(calls, (Strings{"note", "note again", "first", "second", "state"}));
  EXPECT_EQ(ann.ending().reason, EndReason::Kicked);
}

TEST_F(Endings, AReplicaCallbackThatAlwaysThrowsStopsNeitherAcksNorMessages) {
  mw::Client& ann = join("ann");
  ann.replica().onChange([](const auto&, const auto&) { throw std::runtime_error{"change"}; });
  ann.setInput(Steer{1});
  int errors = 0;
  for (int number = 0; number < 900; ++number) {
    server().playerOf(ann).send(Note{number});
    try {
      server().tick();
    } catch (const std::runtime_error&) {
      ++errors;
    }
  }
  EXPECT_GT(errors, 250);
  EXPECT_GT(inboxOf(ann).notes.size(), 890U);
  EXPECT_EQ(count(Count::Drops), 0U);
}

}  // namespace
}  // namespace dots
