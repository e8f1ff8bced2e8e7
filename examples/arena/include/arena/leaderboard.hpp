// Scores in a SQLite file. To see the best: sqlite3 FILE 'SELECT * FROM leaderboard LIMIT 10'
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

struct sqlite3;

namespace arena {

class Leaderboard {
 public:
  struct Result {
    std::string matchId;
    std::string userId;
    std::string name;
    int score = 0;
  };

  /// Opens, upgrades or creates the file. Throws std::runtime_error if it is anything but a writable
  /// leaderboard.
  void open(const std::filesystem::path& file);
  [[nodiscard]] bool isOpen() const { return database_ != nullptr; }

  /// Returns once the results are on disk, so call it from a job. Those of a job that has saved them before
  /// are left as they were. Jobs that wait together share one sync, or a full server would take minutes to
  /// stop. Throws with the lost results in its message.
  void save(const std::string& jobId, const std::vector<Result>& results);

 private:
  std::mutex unsavedMutex_, databaseMutex_;
  std::vector<std::pair<std::string, Result>> unsaved_;  // each with its id
  std::shared_ptr<sqlite3> database_;
};

}  // namespace arena
