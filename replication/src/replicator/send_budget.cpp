#include "replicator/send_budget.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace matchwood::replication {
namespace {

// Wireless links lose a few percent and jitter by tens of milliseconds however little is sent, and sending
// less would not help them. A full queue shows as more than that.
constexpr double congestedLoss = 0.2;
/// The link's loss is an average over about this many.
constexpr double lossAverageDatagrams = 64;
constexpr double congestedDelay = 0.15;
/// Three cuts leave a third of the rate, which changes any queue of this client's making by more than this.
constexpr int cutsToTell = 3;
constexpr double plateauTolerance = 0.03;

constexpr double shortestPeriod = 0.25;
constexpr double backOff = 0.7;
constexpr double recovery = 1.2;
/// Up to half the rate at which the trouble began.
constexpr double fastRecovery = 2;
/// Still enough for a small match at a few snapshots a second.
constexpr double lowestRate = 4'000;

}  // namespace

void SendBudget::setLimit(std::size_t bytesPerSecond) {
  if (bytesPerSecond < minBudget) {
    throw std::invalid_argument("a budget of " + std::to_string(bytesPerSecond) +
                                " bytes a second is below the least, " + std::to_string(minBudget));
  }
  rateBeforeCuts_ = rate_ = limit_ = static_cast<double>(bytesPerSecond);
}

void SendBudget::restart() {
  const auto limit = static_cast<std::size_t>(limit_);
  *this = {};
  setLimit(limit);
}

void SendBudget::earn(double seconds, const LinkReport& link) {
  secondsAtEase_ = hasBytes() ? secondsAtEase_ + seconds : 0;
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
  const double roundTrip = std::chrono::duration<double>(link.roundTrip).count();
  routeSeconds_ = std::min(routeSeconds_, roundTrip);
  const double least = std::max(routeSeconds_, std::chrono::duration<double>(link.minRoundTrip).count());
  // The average takes seconds to forget an outage.
  const bool lossy = link.loss > congestedLoss && lossInPeriod(link.loss) > congestedLoss / 2;
  lastLoss_ = link.loss;
  const bool delayed = roundTrip > least + congestedDelay;
  // A queue that is full stays as long too, and overflows.
  const bool mayBeRoute = delayed && link.loss <= congestedLoss;
  if (!mayBeRoute) cutsOnPlateau_ = 0;

  double wanted = std::max(recovery * rate_, std::min(fastRecovery * rate_, rateBeforeCuts_ / 2));
  bool cuts = lossy || delayed;
  if (mayBeRoute && delayStays(roundTrip)) {
    routeSeconds_ = roundTrip;
    wanted = rateBeforeCuts_;
    cuts = false;
  } else if (cuts) {
    if (!cutting_) rateBeforeCuts_ = rate_;
    wanted = backOff * std::min(rate_, periodBytes_ / periodSeconds_);
  }
  cutting_ = cuts;
  rate_ = std::min(limit_, std::max(wanted, lowestRate));
  periodSeconds_ = periodBytes_ = 0;
  periodDatagrams_ = 0;
}

double SendBudget::lossInPeriod(double average) const {
  const double kept = std::pow(1 - 1 / lossAverageDatagrams, std::max(periodDatagrams_, 1));
  return (average - kept * lastLoss_) / (1 - kept);
}

bool SendBudget::delayStays(double roundTrip) {
  if (cutsOnPlateau_ == 0 || std::abs(roundTrip - plateauSeconds_) > plateauTolerance) {
    plateauSeconds_ = roundTrip;
    cutsOnPlateau_ = 0;
  }
  return cutsOnPlateau_++ == cutsToTell;
}

}  // namespace matchwood::replication
