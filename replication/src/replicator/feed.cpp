#include "replicator/feed.hpp"

#include <limits>

namespace matchwood::replication {

bool Feed::hasChanged(const Part& part) const {
  if (part.sent.common == common && part.sent.secret == secret) return false;
  const Slots slots = slotsOf(part.number);
  if (!part.wasSent) return (common->present & slots) != 0;
  return part.number == wholePage || !sameIn(*part.sent.common, *common, slots) ||
         !sameIn(*part.sent.secret, *secret, slots);
}

std::array<Baselines, 2> Feed::baselines(const Part& part, std::uint64_t tick) const {
  std::size_t usable = 0;
  while (usable < part.ackedCount && ordinal + 1 - part.acked[usable].ordinal < keptVersions &&
         tick - part.acked[usable].tick <= std::numeric_limits<std::int32_t>::max()) {
    ++usable;
  }
  if (usable == 0) return {};

  const Version& newer = part.acked[0];
  BaselineAges ages{.newer = static_cast<std::uint32_t>(tick - newer.tick)};
  // Rounding noise in a slope shrinks as the baselines part, and the error from curves grows. Two versions
  // apart is about best.
  const bool secondWillDo = usable == 2 || newer.ordinal - part.acked[1].ordinal >= 2;
  const Version& older = part.acked[secondWillDo ? 1 : 2];
  if (usable == 1 || ages.newer > Extrapolation::maxReach * (newer.tick - older.tick)) {
    return {Baselines{&*newer.common, &emptyFrame, ages}, Baselines{&*newer.secret, &emptyFrame, ages}};
  }
  ages.older = static_cast<std::uint32_t>(newer.tick - older.tick);
  return {Baselines{&*newer.common, &*older.common, ages}, Baselines{&*newer.secret, &*older.secret, ages}};
}

const Version& Feed::markSent(Part& part, std::uint64_t tick, std::size_t bytes) {
  if (ordinal == 0 || sentAt != tick) ++ordinal;
  sentAt = tick;
  if (hasChanged(part)) part.changedAt = tick;
  part.wasSent = true;
  part.sent = {common, secret, tick, ordinal};
  part.sentBytes = static_cast<std::uint16_t>(bytes);
  part.priority = 0;
  ++part.sendsSinceAck;
  return part.sent;
}

void Feed::acknowledge(PartNumber number, const Version& version) {
  const Slots covered = slotsOf(number);
  for (Part& part : parts) {
    const bool isNews = part.ackedCount == 0 || version.tick > part.acked[0].tick;
    if (!isNews || (slotsOf(part.number) & ~covered) != 0) continue;
    std::move_backward(part.acked.begin(), part.acked.end() - 1, part.acked.end());
    part.acked[0] = version;
    if (part.ackedCount < part.acked.size()) ++part.ackedCount;
    part.sendsSinceAck = 0;
  }
}

void Feed::split(PartNumber number) {
  const auto lower = std::ranges::find(parts, number, &Part::number);
  lower->number = static_cast<PartNumber>(2 * number);
  Part upper = *lower;
  ++upper.number;
  parts.insert(lower + 1, std::move(upper));
}

void Feed::rejoin(std::size_t bytes) {
  for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
    Part& lower = parts[index];
    const Part& upper = parts[index + 1];
    if (lower.number % 2 != 0 || upper.number != lower.number + 1) continue;
    const bool sentTogether = lower.wasSent && upper.wasSent && lower.sent.tick == upper.sent.tick;
    std::uint8_t shared = 0;
    while (shared < std::min(lower.ackedCount, upper.ackedCount) &&
           lower.acked[shared].tick == upper.acked[shared].tick) {
      ++shared;
    }
    if (!sentTogether || shared == 0 || std::size_t{lower.sentBytes} + upper.sentBytes > bytes) continue;

    lower.number /= 2;
    lower.ackedCount = shared;
    lower.sentBytes += upper.sentBytes;
    lower.changedAt = std::max(lower.changedAt, upper.changedAt);
    lower.priority = std::max(lower.priority, upper.priority);
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(index) + 1);
  }
}

}  // namespace matchwood::replication
