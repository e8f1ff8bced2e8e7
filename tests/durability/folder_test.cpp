// The state folder's files.
#include <fstream>
#include <matchwood/server/recording.hpp>
#include <matchwood/server/state_folder.hpp>
#include <matchwood/transport/secrets.hpp>

#include "durability/rig.hpp"

namespace bank {
namespace {

namespace fs = std::filesystem;

void change(const fs::path& file, std::uint64_t offset, char byte) {
  std::fstream{file, std::ios::in | std::ios::out | std::ios::binary}
      .seekp(static_cast<std::streamoff>(offset))
      .put(byte);
}

fs::path journalOf(const Rig& rig, const Customer& customer) {
  for (const fs::path& file : rig.filesIn("journals")) {
    if (file.filename().string().starts_with(customer.client.session().matchId)) return file;
  }
  return {};
}

TEST(StateFolder, ItIsPrivateAndHoldsNoSecretThatCouldBeUsed) {
  Rig rig;
  const Customer& ann =
      rig.join({.match = "vault", .isPrivate = true, .partySize = 2, .credentials = "hunter2hunter2"});
  const mw::JoinReply reply = ann.client.joinReply();
  rig.server.run(1s);
  const std::string proof = reply.resume.substr(reply.resume.rfind('.') + 1);
  const std::vector<std::uint8_t> bytes =
      mw::transport::fromBase64(proof, mw::transport::Base64::Url).value();
  rig.server.restart({.meanwhile = [&] {
    std::string all;
    for (const auto& entry : fs::recursive_directory_iterator{rig.folder.path("state")}) {
      EXPECT_EQ(entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all),
                fs::perms::none)
          << entry;
      if (entry.is_regular_file()) all += e2e::readFile(entry);
    }
    EXPECT_NE(all.find(reply.userId), std::string::npos);
    for (const std::string& secret : {proof, std::string(bytes.begin() + 8, bytes.end()), reply.code,
                                      reply.party, std::string{"hunter2"}})
      EXPECT_EQ(all.find(secret), std::string::npos) << secret;
  }});
  EXPECT_EQ(rig.server.reserve({.options = {.party = reply.party}})->matchId, reply.matchId);
}

TEST(StateFolder, ASecondServerOrAnotherGameIsRefused) {
  Rig rig;
  const auto opening = [&](const mw::Game& game) {
    return [&] { mw::StateFolder{game, {.folder = rig.folder.path("state")}}.stop(); };
  };
  EXPECT_THAT(opening(rig.game),
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("another server is using it")));
  rig.server.restart({.meanwhile = [&] {
    const mw::Game other{"chess"};
    EXPECT_THAT(opening(other),
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("belongs to the game \"bank\"")));
  }});
}

TEST(StateFolder, ADamagedOrShortenedJournalEndsItsMatchAlone) {
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& file) { change(file, fs::file_size(file) * 3 / 4, 0x55); },
      [](const fs::path& file) { change(file, fs::file_size(file) - 20, 0x55); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) / 2); }};
  for (const auto& damage : damages) {
    Rig rig;
    Customer victim{rig.server.addClient()};
    rig.server.join(victim.client, {.match = "bank", .isPrivate = true});
    rig.join({.match = "bank"});
    rig.server.run(2s);
    rig.server.restart({.planned = true});  // so that no slab has a copy of the bytes
    rig.server.restart({.planned = true, .meanwhile = [&] { damage(journalOf(rig, victim)); }});
    EXPECT_EQ(rig.awaitEnd(victim).reason, mw::EndReason::Error);
    EXPECT_THAT(rig.server.log(), HasSubstr("cannot be restored"));
    EXPECT_TRUE(rig.allPlayOn());
  }
}

TEST(StateFolder, AfterAPowerCutAMatchEndsButNotAfterAPlannedReboot) {
  for (const bool planned : {true, false}) {
    Rig rig;
    const Customer& ann = rig.join({.match = "bank"});
    rig.server.restart({.planned = planned, .meanwhile = [&] {
                          constexpr std::uint64_t bootId = 8;
                          for (const fs::path& file : rig.filesIn("")) {
                            if (file.extension() == ".ahead") change(file, bootId, 'x');
                          }
                        }});
    if (planned) {
      EXPECT_TRUE(rig.allPlayOn());
    } else {
      EXPECT_EQ(rig.awaitEnd(ann).reason, mw::EndReason::Error);
      EXPECT_THAT(rig.server.log(), HasSubstr("the machine stopped without warning"));
    }
  }
}

TEST(StateFolder, TheJournalOfAMatchThatCrashedIsKeptAndReplays) {
  Rig rig;
  const Customer& ann = rig.join({.match = "bank"});
  ASSERT_TRUE(rig.allPlayOn());
  const std::uint64_t tick = rig.server.matchOf(ann.client).tick();
  mw::StateFolder::blame(ann.client.session().matchId);
  rig.server.restart();
  EXPECT_EQ(rig.awaitEnd(ann).reason, mw::EndReason::Error);
  ASSERT_TRUE(e2e::eventually([&] { return rig.filesIn("kept").size() == 1; }));
  const mw::ReplayReport report = mw::replayFile(rig.game, rig.filesIn("kept")[0]);
  EXPECT_EQ(std::pair(report.result, report.ticks), std::pair(mw::ReplayReport::Result::Agreed, tick));
  EXPECT_THAT(mw::replayFile(makeGame({.ticksPerTick = 2}), rig.filesIn("kept")[0]).differing,
              testing::ElementsAre("clock"));
}

TEST(Recordings, AReplaySeeksToACheckpoint) {
  const e2e::TempFolder folder;
  const mw::Game game = makeGame();
  {
    mw::Recordings recordings{game, {.folder = folder.path()}};
    mw::testing::TestServer server{
        game, {.host = {.jobThreads = 0, .record = std::bind_front(&mw::Recordings::start, &recordings)}}};
    server.join({.match = "vault"});
    server.run(30s);
    for (int tick = 0; tick < 100; ++tick) {
      server.tick();
      std::this_thread::sleep_for(2ms);  // for the thread that encodes it
    }
  }
  const fs::path file = *fs::directory_iterator{folder.path()};
  for (const auto& [from, first] : {std::pair{0U, 0U}, {1799, 0}, {1850, 1800}}) {
    const mw::ReplayReport report = mw::replayFile(game, file, {}, from);
    EXPECT_EQ(report.result, mw::ReplayReport::Result::Agreed) << describe(report);
    EXPECT_NEAR(static_cast<double>(report.firstTick), first, 2);
    EXPECT_GT(report.ticks, 1900U);
  }
}

// With MATCHWOOD_RECORD set, this writes the fixture of a new format.
TEST(StateFolder, AFolderOfTheFirstFormatOpensWhole) {
  const fs::path fixture = FIXTURES "/state-1";
  const mw::CreateRequest world{.match = "realm", .key = "north", .isPrivate = true, .timeout = 1s};
  Rig rig;
  if (std::getenv("MATCHWOOD_RECORD")) {
    ASSERT_TRUE(rig.server.host().create(world, rig.server.now()));
    ASSERT_TRUE(e2e::eventually(
        [&] { return rig.server.run(200ms), rig.server.host().stats().sleepingWorlds == 1; }));
    for (const char* type : {"bank", "vault"}) rig.join({.match = type, .name = type});
    ASSERT_TRUE(rig.allPlayOn());
    rig.server.restart({.planned = true, .meanwhile = [&] {
                          fs::copy(rig.folder.path("state"), fixture, fs::copy_options::recursive);
                        }});
    constexpr std::uintmax_t usedOfSlab = 32'768;
    for (const auto& entry : fs::directory_iterator{fixture}) {
      if (entry.path().extension() == ".ahead")
        fs::resize_file(entry, std::min(entry.file_size(), usedOfSlab));
    }
    return;
  }
  rig.server.restart({.meanwhile = [&] {
    fs::remove_all(rig.folder.path("state"));
    fs::copy(fixture, rig.folder.path("state"), fs::copy_options::recursive);
  }});
  rig.server.tick(3);
  ASSERT_EQ(rig.count(mw::Count::MatchesRestored), 2U) << rig.server.log();
  for (const mw::MatchSummary& summary : rig.server.host().matches()) {
    const mw::Match& match = *rig.server.host().find(summary.id);
    ASSERT_EQ(summary.dropped, 1U);
    EXPECT_EQ(match.players()[0]->name(), summary.type);
    EXPECT_EQ(match.world().get<Account>(match.players()[0]->entity()).deposits, 1);
  }
  const mw::Client& ann = rig.server.join({.code = rig.server.host().create(world, rig.server.now())->code});
  EXPECT_GT(rig.server.matchOf(ann).world().get<Clock>().ticks, 60);
  EXPECT_EQ(rig.count(mw::Count::MatchesCreated), 0U);
}

}  // namespace
}  // namespace bank
