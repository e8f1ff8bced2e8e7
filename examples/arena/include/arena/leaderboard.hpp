// Scores in a SQLite file. To see the best: sqlite3 FILE 'SELECT * FROM leaderboard LIMIT 10'
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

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

  /// Opens or creates the file. Throws std::runtime_error if it is anything but a writable leaderboard.
  void open(const std::filesystem::path& file);
  [[nodiscard]] bool isOpen() const { return database_ != nullptr; }

  /// Returns once the result is on disk, so call it from a job. Throws with the result in its message.
  void add(const Result& result);

 private:
  std::mutex mutex_;
  std::shared_ptr<sqlite3> database_;
};

}  // namespace arena
