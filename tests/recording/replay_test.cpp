#include "recording/lottery.hpp"

namespace quarry {
namespace {

using Replaying = WithFolder;

/// Two matches on three workers, over bad links, with every kind of event. Gives their ids.
std::array<std::string, 2> playEventfully(const fs::path& folder, std::array<std::uint64_t, 2>& ledgers) {
  Rig rig{{folder},
          {},
          {.link = {.delay = 75ms, .jitter = 30ms, .loss = 0.05},
           .host = {.ticketLifetime = 2s, .connectionTimeout = 1s, .jobThreads = 0},
           .workers = 3}};
  mw::testing::TestServer& server = rig.server;
  const mw::JoinOptions options{
      .match = "quarry", .options = {{"map", "pit"}}, .name = "Änn", .profile = {{"hat", "red"}}};
  mw::Client& ann = server.join(options);
  mw::Client& bob = server.join(options);
  EXPECT_TRUE(server.reserve({options}));
  mw::Client& other = server.join(options);
  const std::array ids{ann.session().matchId, other.session().matchId};
  for (const int match : {0, 1}) {
    mw::Match& played = *server.host().find(ids[match]);
    played.onClose(
        [&ledger = ledgers[match], &played](mw::EndReason) { ledger = played.world().get<Ledger>().sum; });
  }

  (*ann.inputRecord())["dx"].setInteger(2);
  shove(ann, "move");
  shove(other, "hi");
  server.blackout(bob, 1500ms);
  server.host().command(ids[1], "tell", ids[0], [](const auto&) {});
  server.run(3s);
  EXPECT_EQ(bob.stats().resumes, 1U);
  EXPECT_TRUE(server.host().pause(ids[0]));
  server.tick(5);
  EXPECT_TRUE(server.host().resume(ids[0]));
  bob.leave();
  server.host().drain(server.now() + 500ms);
  server.run(1s);
  return ids;
}

TEST_F(Replaying, MatchesRecordedTogetherReplayAlone) {
  std::array<std::uint64_t, 2> ledgers{};
  const auto ids = playEventfully(folder, ledgers);
  ASSERT_NE(ids[0], ids[1]);
  for (const int match : {0, 1}) {
    std::uint64_t atClose = 0;
    bool shoved = false;
    const auto report = mw::replayFile(makeGame(), fileOf(ids[match]), [&](mw::Match& replayed) {
      if (!replayed.players().empty()) atClose = replayed.world().get<Ledger>().sum;
      replayed.world().query<const Notes>().each(
          [&](const Notes& notes) { shoved |= replayed.world().alive(notes.shoved); });
    });
    EXPECT_EQ(report.result, Result::Agreed) << describe(report);
    EXPECT_TRUE(report.complete);
    EXPECT_GT(report.ticks, 200U);
    EXPECT_EQ(atClose, ledgers[match]);
    EXPECT_TRUE(shoved);
  }
}

TEST_F(Replaying, NamesTheFirstTickAndThePartThatDiffer) {
  const fs::path file = record(60);
  const auto digger = [](mw::World& world) { return world.get<mw::Match>().players().front()->entity(); };
  const std::vector<std::pair<std::string, std::function<void(mw::World&)>>> changes{
      {"spot", [&](mw::World& world) { world.get<Spot>(digger(world)).x += 0.001F; }},  // far below its step
      {"notes", [&](mw::World& world) { world.get<Notes>(digger(world)).lines.back().back() = '!'; }},
      {"notes", [&](mw::World& world) { world.get<Notes>(digger(world)).lines.emplace_back(); }},
      {"notes", [&](mw::World& world) { world.get<Notes>(digger(world)).shoved = {}; }},
      {"notes", [&](mw::World& world) { std::ranges::reverse(world.get<Notes>(digger(world)).counts); }},
      {"marked", [&](mw::World& world) { world.commands().addComponent(digger(world), Marked{}); }},
      {"ledger", [](mw::World& world) { world.get<Ledger>().sum ^= std::uint64_t{1} << 63U; }},
      {"(random)", [](mw::World& world) { world.random()(); }},
      {"(entities)", [](mw::World& world) { world.commands().spawn(42); }},
      {"(team)", [](mw::World& world) { world.get<mw::Match>().players().front()->setTeam(mw::TeamId{2}); }}};
  for (const auto& [part, change] : changes) {
    const auto report = mw::replayFile(makeGame(atTick(37, change)), file);
    EXPECT_EQ(report.result, Result::Differed);
    EXPECT_THAT(describe(report), ::testing::EndsWith("Tick 37 is the first to differ, in: " + part + "\n"));
  }
}

TEST_F(Replaying, ReproducesAnExceptionAndSaysWhenItIsGone) {
  const Build faulty = atTick(30, [](mw::World&) { throw std::runtime_error{"cave-in\x1b[2J"}; });
  const fs::path file = record(60, faulty);
  const auto again = mw::replayFile(makeGame(faulty), file);
  EXPECT_EQ(again.result, Result::Threw);
  EXPECT_THAT(describe(again),
              HasSubstr(R"(Tick 30 threw "cave-in\x1b[2J", and the recorded match failed there too)"));

  const auto fixed = mw::replayFile(makeGame(), file);
  EXPECT_EQ(fixed.result, Result::Differed);
  EXPECT_THAT(describe(fixed), HasSubstr("failed at tick 30, and the replay did not"));
}

TEST_F(Replaying, AnErrorInARuleOfVisibilityIsNotPassedAsAgreement) {
  const Build faulty{.setUp = [](mw::Match& match) {
    match.world().spawn(Spot{});
    match.setRule([&match](const mw::Player&, mw::Entity) {
      return match.tick() < 30 ? true : throw std::runtime_error{"fog"};
    });
  }};
  const auto report = mw::replayFile(makeGame(faulty), record(60, faulty));
  EXPECT_EQ(report.result, Result::Differed);
  EXPECT_TRUE(report.failedWhenRecorded);
}

TEST_F(Replaying, ABuildWithMoreDeclarationsStillReplays) {
  struct Wave {};
  const Build later{.declareFirst = [](mw::Game& game) {
    game.message<Wave>("wave");
    game.replicate<Wave>("waving");
  }};
  const auto report = mw::replayFile(makeGame(later), record(30));
  EXPECT_EQ(report.result, Result::Agreed);
  EXPECT_THAT(report.uncompared, ElementsAre("waving"));
}

TEST_F(Replaying, NoSecretIsInTheFile) {
  std::vector<std::string> secrets{"hunter2-hunter2"};
  {
    Rig rig{{folder}};
    mw::Client& client = rig.server.join(
        {.match = "quarry", .isPrivate = true, .partySize = 2, .name = "Visible", .credentials = secrets[0]});
    const mw::JoinReply& reply = client.joinReply();
    secrets.insert(secrets.end(), {reply.code, reply.party, reply.resume, client.session().resume});
    rig.server.join({.party = reply.party});
    rig.server.join({.code = reply.code});
  }
  const std::string bytes = readAll(fileOf());
  EXPECT_NE(bytes.find("Visible"), std::string::npos);
  for (const std::string& secret : secrets) EXPECT_EQ(bytes.find(secret), std::string::npos) << secret;
  EXPECT_EQ(fs::status(fileOf()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(mw::replayFile(makeGame(), fileOf()).result, Result::Agreed);
}

TEST(RecordingFormat, VersionOneStillReplays) {
  const auto report = mw::replayFile(makeGame(), FIXTURES "/quarry_v1.mwrec");
  EXPECT_EQ(report.result, Result::Agreed) << describe(report);
  EXPECT_THAT(report.uncompared, ElementsAre());
  EXPECT_TRUE(report.complete);
  EXPECT_EQ(report.ticks, 362U);
  EXPECT_EQ(report.setup.options.at("map"), "pit");
}

void expectLotteryToAgree(const fs::path& file) {
  const auto report = mw::replayFile(makeLottery(), file);
  EXPECT_EQ(report.result, Result::Agreed) << describe(report);
  EXPECT_THAT(report.uncompared, ElementsAre());
  EXPECT_TRUE(report.complete);
  EXPECT_GT(report.ticks, lotteryTicks);
}

TEST(RecordingFormat, VersionOneDrawsWhatItDrewFromEverySource) {
  expectLotteryToAgree(FIXTURES "/lottery_v1.mwrec");
}

using RecordedChance = WithFolder;

TEST_F(RecordedChance, ReplaysFromEverySource) { expectLotteryToAgree(fileOf(recordLottery(folder))); }

}  // namespace
}  // namespace quarry
