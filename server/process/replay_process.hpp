// Another process of this program, which runs one recording and answers questions about it. A recording may
// be of a match that crashed or hung, so the server never runs one itself.
//
// A question is one line on a socket, and so is its answer.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

namespace matchwood::serving {

class ReplayProcess {
 public:
  /// Throws `std::system_error`.
  explicit ReplayProcess(std::filesystem::path file);
  /// Kills it.
  ~ReplayProcess();
  ReplayProcess(const ReplayProcess&) = delete;
  ReplayProcess& operator=(const ReplayProcess&) = delete;

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  /// Waits for the answer. Nothing if the process has ended, or `stop` asks.
  std::optional<std::string> ask(std::string question, const std::stop_token& stop);
  /// Its crash report, or else the end of what it has printed since the last answer.
  [[nodiscard]] std::string output() const;

  // For the other process.

  /// The file, if this process was started to run one.
  static std::optional<std::filesystem::path> fileToRun();
  /// Answers until the server hangs up.
  static void serve(const std::function<std::string(const std::string& question)>& answer);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  static File adopt(int descriptor);

  std::filesystem::path file_;
  File socket_, output_;
  pid_t id_ = 0;
};

}  // namespace matchwood::serving
