// Watches the tick loop from a thread of its own.
#pragma once

#include <matchwood/transport/bytes.hpp>

#include <atomic>
#include <functional>
#include <thread>

namespace matchwood::serving {

class Watchdog {
 public:
  /// Calls `onHang` once the loop has been silent for `timeout`, or never if that is zero.
  Watchdog(transport::Duration timeout, std::function<void()> onHang);

  /// The loop calls this on every turn.
  void beat() { silentChecks_.store(0, std::memory_order_relaxed); }
  /// Until the next beat, silence is no hang.
  void rest() { silentChecks_.store(-1'000'000'000, std::memory_order_relaxed); }
  /// Whether the loop has been silent for a second. Safe from any thread.
  [[nodiscard]] bool stuck() const;

 private:
  // Silence is counted in the watchdog's own checks, so a process that was stopped as a whole is not hung.
  std::atomic<std::int64_t> silentChecks_ = 0;
  std::jthread thread_;
};

}  // namespace matchwood::serving
