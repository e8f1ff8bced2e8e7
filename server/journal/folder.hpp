// The folder of recordings: their names, and the cap on their size.
#pragma once

#include <filesystem>
#include <map>

namespace matchwood::recording {

class Folder {
 public:
  /// Makes the folder, and counts the recordings of earlier runs. Throws if it cannot be written.
  Folder(const std::filesystem::path& path, std::uint64_t maxBytes);

  /// For a match that starts now. Safe from any thread.
  [[nodiscard]] std::string pathFor(std::string_view matchId) const;

  /// Lets a file grow to `size`, deleting the oldest finished recordings as needed. `charged` is what was
  /// counted for it so far. False when there is no room even without them.
  [[nodiscard]] bool grow(std::uint64_t& charged, std::uint64_t size);
  /// From now on the file may make way for others.
  void finish(const std::string& file, std::uint64_t charged);

 private:
  const std::filesystem::path path_;
  const std::uint64_t maxBytes_;
  std::uint64_t liveBytes_ = 0;
  std::uint64_t finishedBytes_ = 0;
  std::map<std::string, std::uint64_t> finished_;  // by path, which is by age
};

}  // namespace matchwood::recording
