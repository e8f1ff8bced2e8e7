#include "process/monitor.hpp"

namespace matchwood::serving {

void Monitor::observe(const TickReport& report, const Host& host, transport::Time now) {
  constexpr std::chrono::duration<double> second{1};
  current_.tickTime.add(report.duration / second);
  for (const MatchSample& match : report.matches) {
    current_.lateness.add(match.lateness / second);
    current_.matchTime.add(match.duration / second);
  }
  for (const LinkSample& link : report.links) {
    current_.roundTrip.add(link.roundTrip / second);
    current_.loss.add(link.loss);
  }

  if (now < nextPublication_) return;
  current_.host = host.stats();
  if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
    published_ = current_;
    nextPublication_ = now + std::chrono::milliseconds{100};
  }
}

Measurements Monitor::read() const {
  const std::scoped_lock lock{mutex_};
  return published_;
}

}  // namespace matchwood::serving
