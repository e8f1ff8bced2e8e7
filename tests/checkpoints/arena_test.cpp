// The example's checkpoints, and its leaderboard, to which a restored match may give a score again.
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <unistd.h>

#include "arena/game.hpp"
#include "checkpoints/rig.hpp"

namespace checkpoints {
namespace {

TEST(Example, ArenaAndFrontierGoOnFromACheckpoint) {
  mw::Game game{"arena"};
  arena::define(game);
  for (const char* type : {"arena", "frontier"}) {
    Rig live{game, type};
    live.step({record::Join{ann, {}}, record::Join{bob, {}}});
    live.skip(100);
    live.step({record::Drop{bob}});
    Rig restored{game, type, live.save()};
    live.skip(100);
    restored.skip(100);
    EXPECT_GE(restored.world().entityCount(), 82U);
    EXPECT_TRUE(restored.save() == live.save()) << type;
  }
}

struct Scores : testing::TestWithParam<const char*> {
  Scores() {
    std::filesystem::create_directory(folder);
    sqlite3_open(file.c_str(), &database);
  }
  ~Scores() override {
    sqlite3_close(database);
    std::filesystem::remove_all(folder);
  }

  [[nodiscard]] std::string rowsOf(const std::string& sql) const {
    std::string rows;
    const auto keep = [](void* into, int columns, char** values, char** /*names*/) {
      for (int column = 0; column < columns; ++column)
        static_cast<std::string*>(into)->append(values[column]).append(" ");
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), keep, &rows, nullptr), SQLITE_OK);
    return rows;
  }

  std::filesystem::path folder = testing::TempDir() + "matchwood-scores-" + std::to_string(getpid());
  std::filesystem::path file = folder / "scores.db";
  sqlite3* database = nullptr;
};

TEST_P(Scores, AStoredFileOpensWholeAndALeaveThatRunsTwiceCountsOnce) {
  EXPECT_EQ(rowsOf(contentsOf(TESTS "/e2e/fixtures/leaderboard-" + std::string{GetParam()} + ".sql")), "");
  arena::Leaderboard leaderboard;
  leaderboard.open(file);
  EXPECT_EQ(rowsOf("SELECT match_id, user_id, name, score, saved_at FROM results; PRAGMA user_version"),
            "earlier ann Ann 100 2020-01-01 00:00:00 2 ");

  mw::Game game{"arena"};
  arena::define(game, &leaderboard);
  Rig live{game, "arena"};
  live.step({record::Join{ann, {.userId = "ann"}}, record::Join{bob, {.userId = "bob"}}});
  live.world().get<arena::Pilot>(live.match().player(ann)->entity()).score = 5;
  Rig restored{game, "arena", live.save()};
  for (Rig* rig : {&live, &restored}) {
    int jobs = 0;
    for (const auto& request : rig->step({record::Close{mw::EndReason::Finished}})) {
      if (const auto* job = std::get_if<mw::hosting::request::Job>(&request)) ++jobs, job->work();
    }
    EXPECT_EQ(jobs, 1);
    EXPECT_EQ(rowsOf("SELECT user_id, score, matches FROM leaderboard"), "ann 105 2 bob 0 1 ");
  }
}

INSTANTIATE_TEST_SUITE_P(Format, Scores, testing::Values("1", "2"));

}  // namespace
}  // namespace checkpoints
