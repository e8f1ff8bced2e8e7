// The server's log: one line for each event on standard error, written by a thread of its own.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

namespace matchwood::serving {

/// Is spdlog's default logger while it lives. When the reader falls behind, the oldest lines are dropped.
class Logging {
 public:
  Logging(bool json, const std::string& level);
  /// Writes what is waiting, unless the reader has stopped.
  ~Logging();

  [[nodiscard]] std::size_t droppedLines() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One line, whatever the message holds. In JSON, a leading "match=ID " and "player=N " become fields.
std::string formatLogLine(std::chrono::system_clock::time_point time, std::string_view level,
                          std::string_view message, bool json);

}  // namespace matchwood::serving
