// The folder of recordings: their names, and the cap on their size.
#pragma once

#include <filesystem>
#include <set>

namespace matchwood::recording {

class Folder {
 public:
  /// Makes the folder, and counts the recordings of earlier runs. Throws if it cannot be written.
  Folder(const std::filesystem::path& path, std::uint64_t maxBytes);

  /// For a match that starts now. Safe from any thread.
  [[nodiscard]] std::string pathFor(std::string_view matchId) const;

  /// Lets a file grow to `size`, deleting the recordings that ended longest ago as needed. `charged` is what
  /// was counted for it so far. False when there is no room even without them.
  [[nodiscard]] bool grow(std::uint64_t& charged, std::uint64_t size);
  /// From now on the file may make way for others.
  void finish(const std::string& file, std::uint64_t charged);
  /// It no longer counts.
  void forget(std::uint64_t charged) { liveBytes_ -= charged; }

 private:
  /// By the last write, and not by the start: a long match that has just ended is the one most wanted.
  struct Finished {
    std::filesystem::file_time_type written;
    std::string path;
    std::uint64_t bytes;
    auto operator<=>(const Finished&) const = default;
  };

  void note(const std::string& file);
  [[nodiscard]] bool deleteOldest();

  const std::filesystem::path path_;
  const std::uint64_t maxBytes_;
  std::uint64_t liveBytes_ = 0;
  std::uint64_t finishedBytes_ = 0;
  std::set<Finished> finished_;
};

}  // namespace matchwood::recording
