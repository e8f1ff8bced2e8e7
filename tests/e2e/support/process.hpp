// Real child processes and scratch folders for tests. Each cleans up after itself.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace e2e {

using Strings = std::vector<std::string>;

/// Polls until `done`, and says whether that happened in time.
bool eventually(const std::function<bool()>& done, std::chrono::seconds timeout = std::chrono::seconds{30});

std::string readFile(const std::filesystem::path& path);

class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

class Process {
 public:
  /// `environment` holds NAME=value settings to add.
  explicit Process(Strings command, Strings environment = {});
  /// Kills it if it still runs.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int id() const { return id_; }
  void signal(int number) const;
  [[nodiscard]] bool running();
  /// The exit code, or 128 plus the signal that ended it. Throws if it does not end in time.
  int wait(std::chrono::seconds timeout = std::chrono::seconds{60});
  /// Standard output and standard error so far.
  [[nodiscard]] std::string output() const;
  /// Waits until the output holds `text`.
  [[nodiscard]] bool says(const std::string& text) const;

  TempFolder folder;  ///< Its TMPDIR.

 private:
  int id_ = 0;
  std::optional<int> exitCode_;
};

}  // namespace e2e
