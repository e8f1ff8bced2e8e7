#include "process/watchdog.hpp"

#include <utility>

#include <matchwood/support/periodic.hpp>

namespace matchwood::serving {
namespace {
constexpr std::chrono::milliseconds checkInterval{100};
}

Watchdog::Watchdog(transport::Duration timeout, std::function<void()> onHang)
    : thread_{repeatEvery(checkInterval, [this, timeout, report = std::move(onHang)]() mutable {
        const bool hung = ++silentChecks_ * checkInterval > timeout && timeout.count() > 0;
        if (hung && report) std::exchange(report, nullptr)();
      })} {}

bool Watchdog::stuck() const { return silentChecks_.load() * checkInterval > std::chrono::seconds{1}; }

}  // namespace matchwood::serving
