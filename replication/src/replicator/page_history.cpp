#include "replicator/page_history.hpp"

#include <limits>

namespace matchwood::replication {

void PageHistory::follow(Page& page, float weight, bool isPrivate) {
  isPrivate_ = isPrivate;
  page_ = &page;
  weight_ = weight;
}

bool PageHistory::isSpare(const FrameRef& allLeft) const {
  return !page_ && (common_ == allLeft || ordinal_ == 0) &&
         std::ranges::all_of(parts_, [this](const Part& part) { return isSettled(part); });
}

void PageHistory::reportConfirmed() const {
  for (const Part& part : parts_) {
    if (isSettled(part)) continue;
    page_->confirmed = std::min(page_->confirmed, part.ackedCount > 0 ? part.acked[0].tick : 0);
  }
}

void PageHistory::takeFrames(PageBuilder& shared, PageBuilder& own, const Recipient& recipient,
                             bool isSameRecipient, const Sight& sight) {
  if (page_ && page_->hasVeiled) {
    common_ = (isPrivate_ ? own : shared).unveil(*page_, sight, common_);
  } else {
    common_ = page_ ? page_->common : shared.allLeft();
  }
  const std::uint64_t version = page_ ? page_->secretsVersion : 0;
  if (std::exchange(secretsVersion_, version) == version && version != 0 && isSameRecipient) return;
  secret_ =
      page_ && page_->withSecrets != 0 ? own.gatherSecrets(*page_, recipient, sight, secret_) : FrameRef{};
}

bool PageHistory::hasChanged(const Part& part) const {
  if (part.sent.common == common_ && part.sent.secret == secret_) return false;
  const Slots slots = slotsOf(part.number);
  if (!part.wasSent) return (common_->present & slots) != 0;
  // Whether two clients share an unveiled frame depends on which came first.
  return (part.number == wholePage && !(page_ && page_->hasVeiled)) ||
         !sameIn(*part.sent.common, *common_, slots) || !sameIn(*part.sent.secret, *secret_, slots);
}

std::array<Baselines, 2> PageHistory::baselines(const Part& part, std::uint64_t tick) const {
  std::size_t usable = 0;
  while (usable < part.ackedCount && part.acked[usable].tick >= part.baselinesFrom &&
         ordinal_ + 1 - part.acked[usable].ordinal < keptVersions &&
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
  if (usable == 1 || ages.newer > maxReach * (newer.tick - older.tick)) {
    return {Baselines{&*newer.common, &emptyFrame, ages}, Baselines{&*newer.secret, &emptyFrame, ages}};
  }
  ages.older = static_cast<std::uint32_t>(newer.tick - older.tick);
  return {Baselines{&*newer.common, &*older.common, ages}, Baselines{&*newer.secret, &*older.secret, ages}};
}

const Version& PageHistory::markSent(const Part& sent, std::uint64_t tick, std::size_t bytes,
                                     bool withChecksum) {
  Part& part = own(sent);
  if (withChecksum) part.checkedAt = tick;
  if (ordinal_ == 0 || sentAt_ != tick) ++ordinal_;
  sentAt_ = tick;
  if (hasChanged(part)) part.changedAt = tick;
  if ((common_->present & slotsOf(part.number)) == 0) part.baselinesFrom = tick + 1;
  part.wasSent = true;
  part.sent = {common_, secret_, tick, ordinal_};
  part.sentBytes = static_cast<std::uint16_t>(bytes);
  part.priority = 0;
  ++part.sendsSinceAck;
  return part.sent;
}

void PageHistory::acknowledge(PartNumber number, const Version& version) {
  const Slots covered = slotsOf(number);
  for (Part& part : parts_) {
    const bool isNews = part.ackedCount == 0 || version.tick > part.acked[0].tick;
    if (!isNews || (slotsOf(part.number) & ~covered) != 0) continue;
    std::move_backward(part.acked.begin(), part.acked.end() - 1, part.acked.end());
    part.acked[0] = version;
    if (part.ackedCount < part.acked.size()) ++part.ackedCount;
    part.sendsSinceAck = 0;
  }
}

void PageHistory::split(PartNumber number) {
  const auto lower = std::ranges::find(parts_, number, &Part::number);
  lower->number = static_cast<PartNumber>(2 * number);
  Part upper = *lower;
  ++upper.number;
  parts_.insert(lower + 1, std::move(upper));
}

void PageHistory::rejoin(std::size_t bytes) {
  for (std::size_t index = 0; index + 1 < parts_.size(); ++index) {
    Part& lower = parts_[index];
    const Part& upper = parts_[index + 1];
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
    lower.baselinesFrom = std::max(lower.baselinesFrom, upper.baselinesFrom);
    lower.priority = std::max(lower.priority, upper.priority);
    parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(index) + 1);
  }
}

SlotHistory PageHistory::historyOf(unsigned slot) const {
  const Part& part =
      *std::ranges::find_if(parts_, [slot](const Part& each) { return hasSlot(slotsOf(each.number), slot); });
  const auto isNewest = [&](const Version& version) {
    return sameIn(*version.common, *common_, slotBit(slot)) &&
           sameIn(*version.secret, *secret_, slotBit(slot));
  };
  SlotHistory history{.isSent = part.wasSent && isNewest(part.sent)};
  const Version& acked = part.acked[0];
  if (part.ackedCount > 0 && hasSlot(acked.common->present, slot) &&
      acked.common->ids[slot] == common_->ids[slot]) {
    history.ackedAt = acked.tick;
    history.isAcked = history.isSent && isNewest(acked);
  }
  return history;
}

}  // namespace matchwood::replication
