#include "replicator/sender.hpp"

#include <cstring>
#include <tuple>

namespace matchwood::replication {
namespace {

/// The envelope, and the connection's prefix and tag.
constexpr std::size_t datagramOverhead = 64;
/// Up to this size, repeating a section until it is acknowledged is cheaper than waiting to see if it was
/// lost.
constexpr std::size_t cheapSection = 64;
constexpr std::size_t leastSectionLimit = 96;
constexpr std::uint64_t packetsRemembered = 256;
constexpr double secondsBetweenChecksums = 1;

}  // namespace

void Sender::addFeeds() {
  constexpr std::size_t usualInFlight = 8;
  feeds.resize(std::max<std::size_t>(2 * feeds.size(), 2));
  due_.reserve(feeds.size());
  inFlight_.reserve(std::min(usualInFlight * feeds.size(), packetsRemembered));
}

void Sender::clear() {
  feeds.clear();
  due_.clear();
  inFlight_.clear();
  feedsAtJoin_.reset();
  isFirst_ = synced_ = stalled_ = false;
}

bool Sender::holdsPrediction(const Feed& feed, const Part& part) const {
  return std::ranges::any_of(feed.secret->blocks, [&](const Block& block) {
    return capture_.exactCopies[block.component] && (block.slots & slotsOf(part.number)) != 0;
  });
}

void Sender::consider(std::uint32_t feedNumber, Part& part, double resendAfter) {
  const Feed& feed = feeds[feedNumber];
  const bool changed = feed.hasChanged(part);
  if (!changed && part.isDelivered()) return;
  stalled_ |= part.sendsSinceAck > sendsBeforeStalled;
  const bool predicted = holdsPrediction(feed, part);
  const double waited = static_cast<double>(now_.tick - part.sent.tick) * now_.secondsPerTick;
  if (!changed && !predicted && part.sentBytes > cheapSection && waited < resendAfter) {
    deferredAny_ = true;
    return;
  }
  part.priority += feed.weight;
  due_.push_back({part.priority, feedNumber, part.number, predicted});
}

void Sender::prepare(const LinkReport& link) {
  budget.earn(now_.secondsSinceLast, link);
  // A part is kept well below a snapshot's budget, so that priority has something to choose between.
  const auto allowance = static_cast<std::size_t>(budget.rate() * now_.secondsSinceLast);
  sectionLimit_ = std::clamp(allowance / 2, leastSectionLimit, maxPageBytes);
  forgetOldPackets();

  const double roundTrip =
      link.roundTrip.count() > 0 ? std::chrono::duration<double>(link.roundTrip).count() : 0.1;
  if (!feedsAtJoin_) feedsAtJoin_ = feeds.size();
  bool hasAll = true;
  due_.clear();
  deferredAny_ = false;
  for (std::uint32_t number = 0; number < feeds.size(); ++number) {
    Feed& feed = feeds[number];
    if (!feed.page && feed.ordinal == 0) continue;
    feed.rejoin(sectionLimit_ / 2);
    for (Part& part : feed.parts) {
      consider(number, part, 1.25 * roundTrip + now_.secondsSinceLast);
      if (!synced_ && number < *feedsAtJoin_) hasAll &= part.ackedCount > 0 || feed.isSettled(part);
    }
  }
  synced_ |= hasAll;
  std::ranges::sort(due_, [](const Due& first, const Due& second) {
    return std::tie(first.predicted, first.priority, second.feed, second.part) <
           std::tie(second.predicted, second.priority, first.feed, first.part);
  });
  isFirst_ = true;
}

void Sender::splitLastDue() {
  const Due whole = due_.back();
  due_.pop_back();
  Feed& feed = feeds[whole.feed];
  feed.split(whole.part);
  for (const int half : {1, 0}) {
    const Part& part = feed.part(static_cast<PartNumber>(2 * whole.part + half));
    if (feed.isSettled(part)) continue;
    const Due due{whole.priority, whole.feed, part.number, holdsPrediction(feed, part)};
    // A half without the prediction goes behind everything that has one.
    const auto place = due.predicted ? due_.end() : std::ranges::find(due_, true, &Due::predicted);
    due_.insert(place, due);
  }
}

Sender::Outcome Sender::writeLastDue(std::uint64_t sequence, std::span<std::uint8_t>& room) {
  const Due due = due_.back();
  Feed& feed = feeds[due.feed];
  Part& part = feed.part(due.part);
  const Slots slots = slotsOf(part.number);
  const double unchecked = static_cast<double>(now_.tick - part.checkedAt) * now_.secondsPerTick;
  const SectionHeader header{.page = due.feed,
                             .part = part.number,
                             .hasSecret = (feed.secret->present & slots) != 0,
                             .hasChecksum = part.ackedCount == 0 || unchecked >= secondsBetweenChecksums};
  std::array<std::uint8_t, 16> headerBuffer;
  BitWriter headerWriter{headerBuffer};
  header.write(headerWriter);
  const std::span<const std::uint8_t> headerBytes = headerWriter.finish();

  PageCache::Handle common = 0;
  PageCache::Handle secret = 0;
  const auto encode = [&](const std::array<Baselines, 2>& baselines) {
    common = cache_.encode(Layer::Common, feed.common, baselines[0], part.number);
    if (header.hasSecret) secret = cache_.encode(Layer::Secret, feed.secret, baselines[1], part.number);
    return headerBytes.size() + cache_.size(common) + (header.hasSecret ? cache_.size(secret) : 0) +
           (header.hasChecksum ? sizeof(std::uint32_t) : 0);
  };
  std::size_t size = encode(feed.baselines(part, now_.tick));
  if (size > sectionLimit_ && !std::has_single_bit(slots)) {
    splitLastDue();
    return Outcome::Split;
  }
  // Residuals can be longer than the values. One entity's values always fit: that is `maxEntityBytes`.
  if (size > maxPageBytes) size = encode({});
  if (size > room.size()) return Outcome::NoRoom;

  std::uint8_t* out = cache_.send(common, std::ranges::copy(headerBytes, room.data()).out);
  if (header.hasSecret) out = cache_.send(secret, out);
  if (header.hasChecksum) {
    const std::uint32_t sum = checksum(*feed.secret, slots, checksum(*feed.common, slots));
    std::memcpy(out, &sum, sizeof sum);
    part.checkedAt = now_.tick;
  }
  room = room.subspan(size);
  inFlight_.push_back({sequence, feed.markSent(part, now_.tick, size), due.feed, part.number});
  due_.pop_back();
  budget.spend(size);
  ++cache_.stats.pagesSent;
  cache_.stats.pageBytes += size;
  return Outcome::Written;
}

Snapshot Sender::write(std::uint64_t sequence) {
  thread_local std::array<std::uint8_t, maxPageBytes> pages;
  std::span<std::uint8_t> room{pages};
  newestSent_ = sequence;
  budget.spend(datagramOverhead);
  // Predicted entities always go, and so does one more section, or a small budget would starve the rest.
  bool sentOrdinary = false;
  while (!due_.empty() && (budget.hasBytes() || !sentOrdinary)) {
    const bool ordinary = !due_.back().predicted;
    const Outcome outcome = writeLastDue(sequence, room);
    if (outcome == Outcome::NoRoom) break;
    sentOrdinary |= outcome == Outcome::Written && ordinary;
  }

  const bool first = std::exchange(isFirst_, false);
  const bool whole = first && due_.empty() && !deferredAny_;
  const int flags = EnvelopeFlags::snapshot | (first ? EnvelopeFlags::first : 0) |
                    (whole ? EnvelopeFlags::whole : 0) | (synced_ || whole ? EnvelopeFlags::synced : 0);
  return {{pages.data(), room.data()}, static_cast<std::uint8_t>(flags)};
}

void Sender::acknowledge(std::uint64_t sequence) {
  for (const InFlight& section : std::ranges::equal_range(inFlight_, sequence, {}, &InFlight::sequence)) {
    feeds[section.feed].acknowledge(section.part, section.version);
    newestAcked_ = std::max(newestAcked_, sequence);
  }
}

void Sender::forgetOldPackets() {
  // What an acknowledged packet overtook counts as lost. If it does arrive, it is merely sent once more.
  const std::uint64_t newestForgotten =
      std::max(newestAcked_, newestSent_ - std::min(newestSent_, packetsRemembered));
  inFlight_.erase(inFlight_.begin(),
                  std::ranges::upper_bound(inFlight_, newestForgotten, {}, &InFlight::sequence));
}

}  // namespace matchwood::replication
