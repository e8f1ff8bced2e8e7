// Takes the place of spdlog's default logger for as long as it lives.
#pragma once

#include <memory>
#include <string>

namespace matchwood::testing {

class LogCapture {
 public:
  explicit LogCapture(bool printErrors);
  ~LogCapture();

  [[nodiscard]] std::string text() const;
  void clear();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood::testing
