// A disk that is full, slow or gone, and a process that dies.
#include <sys/resource.h>

#include <csignal>

#include "recording/quarry.hpp"

namespace quarry {
namespace {

struct RecordingDisk : WithFolder {
  /// Runs a match on through trouble, which must stop only its recording.
  void expectOnlyTheRecordingStops(Rig& rig, const std::string& cause,
                                   const std::function<void()>& eachSecond) {
    mw::Client& client = rig.server.join({.match = "quarry"});
    for (int second = 0; second < 5; ++second) {
      rig.server.run(1s);
      eachSecond();
    }
    EXPECT_EQ(client.state(), mw::ClientState::Playing);
    EXPECT_GT(client.replica().tick(), 290U);
    EXPECT_THAT(rig.server.log(), ::testing::ContainsRegex("is no longer recorded: .*" + cause));
  }

  void expectCutButSound() {
    const auto report = mw::replayFile(makeGame(), fileOf());
    EXPECT_EQ(report.result, Result::Agreed);
    EXPECT_GT(report.ticks, 30U);
    EXPECT_FALSE(report.complete);
  }
};

TEST_F(RecordingDisk, ATickWritesNothingItself) {
  Rig rig{{.folder = folder, .writeInterval = 1h}};
  rig.playMatch(30);
  EXPECT_TRUE(fs::is_empty(folder));
  rig.recordings.flush();
  EXPECT_TRUE(mw::replayFile(makeGame(), fileOf()).complete);
}

TEST_F(RecordingDisk, AFullDiskStopsTheRecordingAndNotTheMatch) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  {
    Rig rig{{.folder = folder, .writeInterval = 1h}};
    const rlimit small{10'001, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    expectOnlyTheRecordingStops(rig, "File too large", [&] {
      setrlimit(RLIMIT_FSIZE, &small);
      rig.recordings.flush();
      setrlimit(RLIMIT_FSIZE, &before);
    });
    std::signal(SIGXFSZ, handler);
  }
  expectCutButSound();
}

TEST_F(RecordingDisk, AMatchThatOutgrowsTheCapIsCutThere) {
  {
    Rig rig{{.folder = folder, .maxDiskBytes = 16'384, .writeInterval = 1h}};
    expectOnlyTheRecordingStops(rig, "limit on disk", [&] { rig.recordings.flush(); });
  }
  EXPECT_LE(fs::file_size(fileOf()), 16'384U);
  expectCutButSound();
}

TEST_F(RecordingDisk, ADeletedFileIsNotMadeAgainWithAHole) {
  Rig rig{{.folder = folder, .writeInterval = 1h}};
  expectOnlyTheRecordingStops(rig, "No such file", [&] {
    rig.recordings.flush();
    fs::remove(fileOf());
  });
}

TEST_F(RecordingDisk, WhatDoesNotFitTheBufferStopsTheRecordingAndFreesIt) {
  Rig rig{{.folder = folder, .maxBufferBytes = 65'536, .writeInterval = 1h}};
  mw::Client& client = rig.server.join({.match = "quarry"});
  rig.server.run(1s);
  rig.server.host().command(client.session().matchId, "note", std::string(70'000, 'x'), [](const auto&) {});
  rig.server.run(1s);
  EXPECT_EQ(client.state(), mw::ClientState::Playing);
  EXPECT_THAT(rig.server.log(), HasSubstr("the buffer is full"));
  rig.recordings.flush();
  expectCutButSound();

  for (int match = 0; match < 20; ++match) {
    const std::string id = rig.playMatch(20);
    rig.recordings.flush();
    ASSERT_TRUE(mw::replayFile(rig.game, fileOf(id)).complete);
  }
}

TEST_F(RecordingDisk, ALongMatchThatEndedLatelyOrStillRunsElsewhereIsKeptLongest) {
  const auto store = [&](const char* name, std::chrono::hours age) {
    std::ofstream{folder / name} << std::string(20'000, 'x');
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() - age);
  };
  store("20200101T000000Z-crashed.mwrec", 1h);
  store("20200102T000000Z-running.mwrec", 9h);
  store("20200103T000000Z-short.mwrec", 5h);
  Rig rig{{.folder = folder, .maxDiskBytes = 62'000, .writeInterval = 1h}};
  store("20200102T000000Z-running.mwrec", 0h);
  rig.playMatch(60);
  rig.recordings.flush();
  EXPECT_NE(fileOf("crashed"), "");
  EXPECT_NE(fileOf("running"), "");
  EXPECT_EQ(fileOf("short"), "");
}

TEST_F(RecordingDisk, TheOldestRecordingsMakeWayAndOtherFilesStay) {
  const std::string filler(20'000, 'x');
  for (const char* name : {"20200101T000000Z-older.mwrec", "20210101T000000Z-old.mwrec", "kept.mwrec"}) {
    std::ofstream{folder / name} << filler;
  }
  const std::string id = Rig{{.folder = folder, .maxDiskBytes = 45'000}}.playMatch(60);
  EXPECT_TRUE(fileOf("older").empty());
  EXPECT_FALSE(fileOf("old").empty());
  EXPECT_FALSE(fileOf("kept").empty());
  EXPECT_TRUE(mw::replayFile(makeGame(), fileOf(id)).complete);
}

TEST_F(RecordingDisk, AMatchThatIsRefusedLeavesNoFile) {
  const Build refusing{.setUp = [](mw::Match&) { throw mw::JoinRefused{"no"}; }};
  EXPECT_FALSE(Rig({folder}, refusing).server.reserve({{.match = "quarry"}}));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(RecordingDisk, AFolderThatCannotBeMadeIsNamed) {
  std::ofstream{folder / "file"} << "x";
  EXPECT_THAT([&] { Rig rig({folder / "file"}); }, ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(
                                                       "cannot record to " + (folder / "file").string())));
}

void rescueAndExit(int /*signal*/) {
  mw::Recordings::rescue();
  std::_Exit(9);
}

TEST_F(RecordingDisk, ATickThatCrashesIsOnDisk) {
  const Build crashing = atTick(100, [](mw::World&) { std::abort(); });
  const auto crash = [&] {
    std::signal(SIGABRT, rescueAndExit);
    Rig{{.folder = folder, .writeInterval = 1h}, crashing}.playMatch(200);
  };
  EXPECT_EXIT(crash(), ::testing::ExitedWithCode(9), "");
  EXPECT_EQ(mw::replayFile(makeGame(), fileOf()).ticks, 100U);
  EXPECT_EXIT(mw::replayFile(makeGame(crashing), fileOf()), ::testing::KilledBySignal(SIGABRT), "");
}

}  // namespace
}  // namespace quarry
