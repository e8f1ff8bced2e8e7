#include "replicator/send_budget.hpp"

#include <algorithm>
#include <stdexcept>

namespace matchwood::replication {
namespace {

using namespace std::chrono_literals;

// Wireless links lose a few percent and jitter by tens of milliseconds however little is sent, and sending
// less would not help them. A full queue shows as more than that.
constexpr double congestedLoss = 0.2;
constexpr auto congestedDelay = 150ms;

constexpr double shortestPeriod = 0.25;
constexpr double backOff = 0.7;
constexpr double recovery = 1.2;
/// Still enough for a small match at a few snapshots a second.
constexpr double lowestRate = 4'000;

}  // namespace

void SendBudget::setLimit(std::size_t bytesPerSecond) {
  if (bytesPerSecond < minBudget) {
    throw std::invalid_argument("a budget of " + std::to_string(bytesPerSecond) +
                                " bytes a second is below the least, " + std::to_string(minBudget));
  }
  rate_ = limit_ = static_cast<double>(bytesPerSecond);
}

void SendBudget::earn(double seconds, const LinkReport& link) {
  // Bytes that were not needed are not saved up, so a join or a quiet spell is never followed by a burst.
  // Debt is bounded too, so that snapshots go on within a second of a large message.
  tokens_ = std::clamp(tokens_, -rate_ - maxEnvelopeBytes, 0.0) + rate_ * seconds;
  periodSeconds_ += seconds;
  if (periodSeconds_ >= std::max(shortestPeriod, std::chrono::duration<double>(link.roundTrip).count()))
    adapt(link);
}

void SendBudget::spend(std::size_t bytes) {
  tokens_ -= static_cast<double>(bytes);
  periodBytes_ += static_cast<double>(bytes);
}

void SendBudget::adapt(const LinkReport& link) {
  const bool congested = link.loss > congestedLoss || link.roundTrip > link.minRoundTrip + congestedDelay;
  const double wanted =
      congested ? backOff * std::min(rate_, periodBytes_ / periodSeconds_) : recovery * rate_;
  rate_ = std::min(limit_, std::max(wanted, lowestRate));
  periodSeconds_ = periodBytes_ = 0;
}

}  // namespace matchwood::replication
