#include "arena/leaderboard.hpp"

#include <sqlite3.h>

#include <stdexcept>

namespace arena {
namespace {

constexpr int leaderboardFormat = 2;
constexpr int lockPatienceMs = 10 * 60 * 1000;

constexpr const char* createFormatOne = R"(
  CREATE TABLE results (
    match_id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    name TEXT NOT NULL,
    score INTEGER NOT NULL,
    saved_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
  CREATE VIEW leaderboard AS
    SELECT user_id, name, sum(score) AS score, count(*) AS matches, max(saved_at) AS last_played
    FROM results GROUP BY user_id ORDER BY 3 DESC;
)";

/// The results of format 1 have no id.
constexpr const char* upgradeToFormatTwo = R"(
  ALTER TABLE results ADD COLUMN result_id TEXT;
  CREATE UNIQUE INDEX results_by_id ON results (result_id);
)";

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

void check(sqlite3* database, int status) {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
    throw std::runtime_error{sqlite3_errmsg(database)};
}

void execute(sqlite3* database, const std::string& sql) {
  check(database, sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr));
}

Statement prepare(sqlite3* database, const char* sql) {
  sqlite3_stmt* statement = nullptr;
  check(database, sqlite3_prepare_v2(database, sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

int queryNumber(sqlite3* database, const char* sql) {
  const Statement query = prepare(database, sql);
  check(database, sqlite3_step(query.get()));
  return sqlite3_column_int(query.get(), 0);
}

void prepareFile(sqlite3* database) {
  sqlite3_busy_timeout(database, lockPatienceMs);
  execute(database, "BEGIN IMMEDIATE");
  const bool isNew = queryNumber(database, "SELECT count(*) FROM sqlite_schema") == 0;
  const int format = isNew ? 1 : queryNumber(database, "PRAGMA user_version");
  if (format < 1 || format > leaderboardFormat) {
    throw std::runtime_error{"its format is " + std::to_string(format) + ", and this server reads 1 to " +
                             std::to_string(leaderboardFormat)};
  }
  if (isNew) execute(database, createFormatOne);
  if (format == 1) execute(database, upgradeToFormatTwo);
  prepare(database, "SELECT result_id, match_id, user_id, name, score FROM results");
  // Writing now finds a read-only file before there are scores to lose.
  execute(database, "PRAGMA user_version = " + std::to_string(leaderboardFormat) + "; COMMIT");
  execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

void insert(sqlite3* database, const std::string& id, const Leaderboard::Result& result) {
  const Statement statement =
      prepare(database,
              "INSERT INTO results (result_id, match_id, user_id, name, score) VALUES (?, ?, ?, ?, ?) "
              "ON CONFLICT (result_id) DO NOTHING");
  int column = 0;
  for (const std::string* text : {&id, &result.matchId, &result.userId, &result.name}) {
    sqlite3_bind_text(statement.get(), ++column, text->data(), static_cast<int>(text->size()), SQLITE_STATIC);
  }
  sqlite3_bind_int(statement.get(), ++column, result.score);
  check(database, sqlite3_step(statement.get()));
}

}  // namespace

void Leaderboard::open(const std::filesystem::path& file) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(absolute(file).c_str(), &opened);
  const std::shared_ptr<sqlite3> database{opened, sqlite3_close};
  try {
    check(opened, status);
    prepareFile(opened);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{"cannot use " + file.string() + " as the leaderboard: " + error.what()};
  }
  database_ = database;
}

void Leaderboard::save(const std::string& jobId, const std::vector<Result>& results) {
  {
    const std::scoped_lock lock{unsavedMutex_};
    for (std::size_t index = 0; index < results.size(); ++index)
      unsaved_.emplace_back(jobId + '/' + std::to_string(index), results[index]);
  }
  const std::scoped_lock writing{databaseMutex_};
  decltype(unsaved_) waiting;
  {
    const std::scoped_lock lock{unsavedMutex_};
    waiting.swap(unsaved_);
  }
  if (waiting.empty()) return;
  try {
    execute(database_.get(), "BEGIN IMMEDIATE");
    for (const auto& [id, result] : waiting) insert(database_.get(), id, result);
    execute(database_.get(), "COMMIT");
  } catch (const std::runtime_error& error) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);  // which the error may have done
    std::string message = std::string{error.what()} + ", so these scores were not saved:";
    for (const auto& [id, result] : waiting)
      message += ' ' + result.userId + '=' + std::to_string(result.score);
    throw std::runtime_error{message};
  }
}

}  // namespace arena
