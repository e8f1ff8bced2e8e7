#include "shell/watchdog.hpp"

#include <condition_variable>
#include <mutex>

namespace matchwood::shell {
namespace {
constexpr std::chrono::milliseconds checkInterval{100};
}

Watchdog::Watchdog(transport::Duration timeout, std::function<void()> onHang)
    : thread_{[this, timeout, report = std::move(onHang)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any sleep;
        while (!sleep.wait_for(lock, stop, checkInterval, [&] { return stop.stop_requested(); })) {
          if (++silentChecks_ * checkInterval > timeout && timeout.count() > 0) return report();
        }
      }} {}

bool Watchdog::stuck() const { return silentChecks_.load() * checkInterval > std::chrono::seconds{1}; }

}  // namespace matchwood::shell
