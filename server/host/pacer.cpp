#include "host/pacer.hpp"

#include <algorithm>

namespace matchwood::hosting {
namespace {

using transport::Duration;

/// The most ticks that are run in a row after a stall.
constexpr std::int64_t maxCatchUp = 5;

constexpr std::chrono::milliseconds windowLength{500};
/// A window covers a whole round of snapshots, unless that takes longer than this.
constexpr std::chrono::seconds longestWindow{2};
constexpr std::uint32_t mostGoodWindowsNeeded = 32;

constexpr std::uint32_t longestInterval = 1000;
constexpr std::uint32_t mostThinning = 4;
/// Snapshots are thinned a second time only where they are this much of the cost.
constexpr double shareWorthThinning = 0.25;
constexpr double slowestPace = 0.01;
constexpr double crawlingPace = 0.25;
/// The share of its time that a slowed match aims to fill, and the most that a step up may bring it to.
constexpr double aimedFill = 0.95, safeFill = 0.9;

double ratio(Duration part, Duration whole) { return std::chrono::duration<double>(part) / whole; }

}  // namespace

Cadence::Taken Cadence::take(Instant now) {
  const Duration lateness = std::max(now - due_, Duration{});
  const std::int64_t skipped = lateness < maxCatchUp * period_ ? 0 : lateness / period_ + 1 - maxCatchUp;
  due_ += (skipped + 1) * period_;
  return {lateness, static_cast<std::uint64_t>(skipped)};
}

Instant Cadence::firstFrom(Instant time) const {
  const Instant near = due_ + (time - due_) / period_ * period_;
  return near < time ? near + period_ : near;
}

double Pacer::Window::snapshotShare() const {
  if (snapshots == ticks || cost == Duration{}) return 0;
  const Duration plainTick = (cost - costWithSnapshots) / (ticks - snapshots);
  return std::max(0.0, 1 - ratio(plainTick * ticks, cost));
}

Pacer::Pacer(Cadence ticks, std::uint32_t snapshotInterval)
    : cadence_(ticks), rate_{snapshotInterval}, usual_(ticks), usualInterval_(snapshotInterval) {}

Cadence::Taken Pacer::begin(Instant now, double load) {
  Cadence::Taken taken = cadence_.take(now);
  window_.skipped |= taken.skipped > 0;
  if (rate_.pace < 1) ticksLost_ += static_cast<double>(taken.skipped + 1) * (1 / rate_.pace - 1);

  const Duration length = now - window_.start;
  if (window_.ticks == 0) {
    window_.start = now;
  } else if (length >= windowLength && (window_.ticks >= rate_.snapshotInterval || length >= longestWindow)) {
    const Rate before = rate_;
    judge(now, taken.lateness > cadence_.period(), load);
    window_ = {.start = now};
    if (rate_ != before) {
      // The new rate starts with a clean slate.
      ticksLost_ += std::max(0.0, ratio(now + cadence_.period() - cadence_.due(), usual_.period()) - 1);
      const auto period = std::chrono::round<Duration>(usual_.period() / static_cast<double>(rate_.pace));
      cadence_ = {rate_.pace < 1 ? now + period : usual_.firstFrom(now + Duration{1}), period};
    }
  }
  if (ticksLost_ >= 1) {
    const auto lost = static_cast<std::uint64_t>(ticksLost_);
    ticksLost_ -= static_cast<double>(lost);
    taken.skipped += lost;
  }
  return taken;
}

void Pacer::end(Duration cost, TickWork work) {
  ++window_.ticks;
  window_.cost += cost;
  window_.snapshots += work.tookSnapshot ? 1 : 0;
  window_.costWithSnapshots += work.tookSnapshot ? cost : work.onLastSnapshot;
}

void Pacer::judge(Instant now, bool late, double load) {
  const Duration length = now - window_.start;
  const Duration played = usual_.period() * window_.ticks;
  crawled_ = ratio(played, std::max(window_.cost, played)) < crawlingPace ? crawled_ + length : Duration{};

  const double achieved = ratio(cadence_.period() * window_.ticks, length);
  if (achieved < 0.99 && (late || window_.skipped)) {
    goodWindows_ = 0;
    if (++badWindows_ > 1) stepDown(achieved);
    return;
  }
  badWindows_ = 0;
  if (++goodWindows_ > goodWindowsNeeded_ && degraded()) stepUp(ratio(window_.cost, length), load);
  if (goodWindows_ > 2 * mostGoodWindowsNeeded) {
    goodWindowsNeeded_ = 1;
    steppedUp_ = false;
  }
}

void Pacer::stepDown(double achieved) {
  if (std::exchange(steppedUp_, false))
    goodWindowsNeeded_ = std::min(2 * goodWindowsNeeded_, mostGoodWindowsNeeded);
  const std::uint32_t thinner = 2 * rate_.snapshotInterval;
  const bool worthIt =
      rate_.snapshotInterval == usualInterval_ || window_.snapshotShare() > shareWorthThinning;
  if (worthIt && thinner <= std::min(mostThinning * usualInterval_, longestInterval)) {
    rate_.snapshotInterval = thinner;
  } else {
    rate_.pace = static_cast<float>(std::max(rate_.pace * achieved * aimedFill, slowestPace));
  }
}

void Pacer::stepUp(double busy, double load) {
  if (rate_.pace < 1) {
    // Where the server is what held it back, its own cost says little of the room that there is.
    const double gain = safeFill / std::max({busy, std::min(load, 0.8), slowestPace});
    if (gain < 1.1 || load >= 1) return;
    rate_.pace = static_cast<float>(std::min(rate_.pace * gain, 1.0));
  } else {
    if (busy * (1 + window_.snapshotShare()) > safeFill || load > safeFill) return;
    rate_.snapshotInterval /= 2;
  }
  steppedUp_ = true;
}

}  // namespace matchwood::hosting
