// Chooses what one client is sent, and packs it into datagrams.
//
// `SnapshotWriter::prepare` sorts the pages that are due by priority. `write` then has the `PageCache` encode
// each, splits a page that is too large into parts, and stops when the datagram or the budget is full.
#include "replicator/snapshot_writer.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>
#include <tuple>

namespace matchwood::replication {
namespace {

/// The envelope, and the connection's prefix and tag.
constexpr std::size_t datagramOverhead = 32;
/// Up to this size, repeating a section until it is acknowledged is cheaper than waiting to see if it was
/// lost.
constexpr std::size_t cheapSection = 64;
constexpr std::size_t leastSectionLimit = 96;
constexpr std::size_t leastPieceBytes = 64;
constexpr double streamShare = 0.25;
constexpr std::uint64_t packetsRemembered = 256;
constexpr double secondsBetweenChecksums = 1;

}  // namespace

/// Doubles their number, and makes room for their traffic.
void SnapshotWriter::addHistories() {
  constexpr std::size_t usualInFlight = 8;
  const std::size_t wanted = std::clamp<std::size_t>(2 * histories_.size(), 2, maxPages);
  std::vector<bool> isTaken(wanted);
  for (const PageHistory& history : histories_) {
    if (history.number() < wanted) isTaken[history.number()] = true;
  }
  histories_.reserve(wanted);
  for (std::uint32_t number = 0; histories_.size() < wanted; ++number) {
    if (!isTaken[number]) histories_.emplace_back(number);
  }
  due_.reserve(histories_.size());
  inFlight_.reserve(std::min(usualInFlight * histories_.size(), packetsRemembered));
}

void SnapshotWriter::follow(const PageSet& pages, std::size_t& followed, float weight) {
  for (std::size_t number = 0; followed < pages.size(); ++followed) {
    while (number < histories_.size() && !histories_[number].isSpare(allLeft())) ++number;
    if (number == maxPages) throw std::length_error("one client's view has passed four million entities");
    if (number == histories_.size()) addHistories();
    histories_[number].follow(pages[followed], weight, pages.isPrivate());
  }
}

void SnapshotWriter::unfollow(const Page& page) {
  std::ranges::find(histories_, &page, &PageHistory::page)->unfollow();
}

void SnapshotWriter::reportConfirmed(bool toPrivate) const {
  for (const PageHistory& history : histories_) {
    if (history.page() && history.isPrivate() == toPrivate) history.reportConfirmed();
  }
}

void SnapshotWriter::takeFrames(const Recipient& recipient, const Sight& sight) {
  const bool isSameRecipient = std::exchange(recipient_, recipient) == recipient;
  forgetOldPackets();
  for (PageHistory& history : histories_) {
    history.takeFrames(shared_.builder, own_->builder, recipient, isSameRecipient, sight);
    if (!history.page()) continue;
    wantStreamed(*history.page(), *history.common(), sight);
    if (history.secret()) wantStreamed(*history.page(), *history.secret(), sight);
  }
  if (streams_) streams_->closeOthers();
}

void SnapshotWriter::wantStreamed(const Page& page, const PageFrame& frame, const Sight& sight) {
  for (auto block = frame.blocks.rbegin(); block != frame.blocks.rend() && block->component >= streamedMark;
       ++block) {
    if (!streams_) streams_ = std::make_unique<ValueStreams>(capture(), updates_);
    for (const unsigned slot : EachSlot{block->slots})
      streams_->want(capture()[page.places[slot]], block->component - streamedMark, sight);
  }
}

void SnapshotWriter::trim() {
  const auto isRetired = [](const PageHistory& history) { return history.page() && history.page()->retired; };
  const auto isNeedless = [&](const PageHistory& history) {
    return isRetired(history) || history.isSpare(allLeft());
  };
  const std::size_t needed = histories_.size() - std::ranges::count_if(histories_, isNeedless);
  if (std::ranges::any_of(histories_, isRetired) || isOversized(histories_.size(), needed, sizeof(Part))) {
    constexpr std::uint32_t gone = ~std::uint32_t{0};
    std::vector<std::uint32_t> positions;
    positions.reserve(histories_.size());
    std::uint32_t kept = 0;
    for (const PageHistory& history : histories_) positions.push_back(isNeedless(history) ? gone : kept++);
    std::erase_if(histories_, isNeedless);
    for (InFlight& section : inFlight_) section.page = positions[section.page];
    std::erase_if(inFlight_, [](const InFlight& section) { return section.page == gone; });
    if (pagesAtJoin_) *pagesAtJoin_ -= std::ranges::count(std::span{positions}.first(*pagesAtJoin_), gone);
    due_.clear();
    isFirst_ = false;
  }
  trimLists(histories_, due_, inFlight_);
}

void SnapshotWriter::clear() {
  histories_.clear();
  due_.clear();
  inFlight_.clear();
  pagesAtJoin_.reset();
  streams_.reset();
  isFirst_ = synced_ = stalled_ = false;
}

bool SnapshotWriter::holdsPrediction(const PageHistory& history, const Part& part) const {
  return std::ranges::any_of(history.secret()->blocks, [&](const Block& block) {
    return block.component < streamedMark && capture().components()[block.component].exactOf &&
           (block.slots & slotsOf(part.number)) != 0;
  });
}

void SnapshotWriter::consider(std::uint32_t page, const Part& part, double resendAfter) {
  PageHistory& history = histories_[page];
  const bool changed = history.hasChanged(part);
  if (!changed && part.isDelivered()) return;
  stalled_ |= part.sendsSinceAck > sendsBeforeStalled;
  const bool predicted = holdsPrediction(history, part);
  const double waited = static_cast<double>(now_.tick - part.sent.tick) * now_.secondsPerTick;
  if (!changed && !predicted && part.sentBytes > cheapSection && waited < resendAfter) {
    deferredAny_ = true;
    return;
  }
  due_.push_back({history.markDue(part), page, part.number, predicted});
}

void SnapshotWriter::prepare(const LinkReport& link) {
  budget_.earn(now_.secondsSinceLast, link);
  // A part is kept well below a snapshot's budget, so that priority has something to choose between.
  const auto allowance = static_cast<std::size_t>(budget_.rate() * now_.secondsSinceLast);
  sectionLimit_ = std::clamp(allowance / 2, leastSectionLimit, maxPageBytes);

  const double roundTrip =
      link.roundTrip.count() > 0 ? std::chrono::duration<double>(link.roundTrip).count() : 0.1;
  const double resendAfter = 1.25 * roundTrip + now_.secondsSinceLast;
  listDue(resendAfter);
  if (streams_) {
    streams_->prepare(resendAfter / now_.secondsPerTick,
                      std::clamp(allowance / 2, leastPieceBytes, maxPieceBytes));
    streamCredit_ =
        std::clamp(streamCredit_, -double{maxPageBytes}, 0.0) + streamShare * static_cast<double>(allowance);
  }
  if (!usage_) return;
  ++usage_->snapshots;
  measureEnd();
}

void SnapshotWriter::measureEnd() {
  if (!hasSnapshot() && (!due_.empty() || (streams_ && streams_->hasDue()))) ++usage_->overBudget;
}

std::vector<HeldSlot> SnapshotWriter::slotsById() const {
  std::vector<HeldSlot> slots;
  for (const PageHistory& history : histories_) {
    for (const unsigned slot : EachSlot{history.page() ? history.page()->occupied : 0})
      slots.push_back({history.page()->ids[slot], slot, &history});
  }
  std::ranges::sort(slots, {}, &HeldSlot::id);
  return slots;
}

void SnapshotWriter::prepareAll() {
  budget_.setLimit(std::numeric_limits<std::size_t>::max());
  budget_.earn(1, {});
  sectionLimit_ = maxPageBytes;
  listDue(0);
  if (streams_) streams_->prepareAll();
}

void SnapshotWriter::listDue(double resendAfter) {
  if (!pagesAtJoin_ && streams_) streams_->markAsFirst();
  if (!pagesAtJoin_) pagesAtJoin_ = histories_.size();
  bool hasAll = true;
  due_.clear();
  deferredAny_ = false;
  for (std::uint32_t number = 0; number < histories_.size(); ++number) {
    PageHistory& history = histories_[number];
    if (history.isUnused()) continue;
    history.rejoin(sectionLimit_ / 2);
    for (const Part& part : history.parts()) {
      consider(number, part, resendAfter);
      if (!synced_ && number < *pagesAtJoin_) hasAll &= part.ackedCount > 0 || history.isSettled(part);
    }
  }
  synced_ |= hasAll;
  std::ranges::sort(due_, [](const Due& first, const Due& second) {
    return std::tie(first.predicted, first.priority, second.page, second.part) <
           std::tie(second.predicted, second.priority, first.page, first.part);
  });
  isFirst_ = true;
}

void SnapshotWriter::splitLastDue() {
  const Due whole = due_.back();
  due_.pop_back();
  PageHistory& history = histories_[whole.page];
  history.split(whole.part);
  for (const int half : {1, 0}) {
    const Part& part = history.part(static_cast<PartNumber>(2 * whole.part + half));
    if (history.isSettled(part)) continue;
    const Due due{whole.priority, whole.page, part.number, holdsPrediction(history, part)};
    // A half without the prediction goes behind everything that has one.
    const auto place = due.predicted ? due_.end() : std::ranges::find(due_, true, &Due::predicted);
    due_.insert(place, due);
  }
}

SnapshotWriter::Outcome SnapshotWriter::writeLastDue(std::uint64_t sequence, std::span<std::uint8_t>& room) {
  const Due due = due_.back();
  PageHistory& history = histories_[due.page];
  const Part& part = history.part(due.part);
  const Slots slots = slotsOf(part.number);
  // On the same ticks for all clients, so that they go on sharing bytes.
  const auto periodOf = [this](std::uint64_t tick) {
    return std::floor(static_cast<double>(tick) * now_.secondsPerTick / secondsBetweenChecksums);
  };
  const bool hasChecksum = part.ackedCount == 0 || periodOf(now_.tick) != periodOf(part.checkedAt);
  const bool hasSecret = (history.secret()->present & slots) != 0;

  PageStore &ofCommon = storeOf(history.common()),
            &ofSecret = hasSecret ? storeOf(history.secret()) : ofCommon;
  const std::scoped_lock lock{(&ofSecret == &shared_ ? ofSecret : ofCommon).encoding};
  PageCache::Handle common = 0;
  PageCache::Handle secret = 0;
  const auto encode = [&](const std::array<Baselines, 2>& baselines) {
    SectionHeader header{SectionKind::Common, history.number(), part.number, baselines[0].ages, hasChecksum};
    common = ofCommon.cache.encode(header, history.common(), baselines[0], usage_ != nullptr);
    if (!hasSecret) return ofCommon.cache.size(common);
    header.kind = SectionKind::Secret;
    secret = ofSecret.cache.encode(header, history.secret(), baselines[1], usage_ != nullptr);
    return ofCommon.cache.size(common) + ofSecret.cache.size(secret);
  };
  std::size_t size = encode(history.baselines(part, now_.tick));
  if (size > sectionLimit_ && !std::has_single_bit(slots)) {
    splitLastDue();
    return Outcome::Split;
  }
  // Residuals can be longer than the values. One entity's values always fit: fitting.hpp sees to that.
  if (size > maxPageBytes) size = encode({});
  if (size > room.size()) return Outcome::NoRoom;

  std::uint8_t* out = ofCommon.cache.send(common, room.data(), usage_);
  if (hasSecret) ofSecret.cache.send(secret, out, usage_);
  room = room.subspan(size);
  inFlight_.push_back(
      {sequence, history.markSent(part, now_.tick, size, hasChecksum), due.page, part.number});
  due_.pop_back();
  budget_.spend(size);
  ofCommon.cache.countSection(size);
  return Outcome::Written;
}

void SnapshotWriter::writePieces(std::uint64_t sequence, std::span<std::uint8_t>& room) {
  while (mayStream()) {
    const std::optional<ValueStreams::Written> piece = streams_->write(sequence, room);
    if (!piece) return;
    budget_.spend(piece->bytes);
    streamCredit_ -= static_cast<double>(piece->bytes);
    if (usage_ && piece->update) {
      shareOut(8.0 * static_cast<double>(piece->bytes), piece->update->weights(),
               [&](const FieldInfo* field, double bits) { usage_->bits[{piece->component, field}] += bits; });
    }
    const std::scoped_lock lock{own_->encoding};
    own_->cache.countPiece(piece->component, piece->bytes);
  }
}

Snapshot SnapshotWriter::write(std::uint64_t sequence) {
  thread_local std::array<std::uint8_t, maxPageBytes> pages;
  std::span<std::uint8_t> room{pages};
  newestSent_ = sequence;
  const bool isForPages = budget_.hasBytes();
  budget_.beginDatagram(datagramOverhead);
  // Predicted entities always go, and so does one more section, or a small budget would starve the rest.
  bool sentOrdinary = false;
  while (isForPages && !due_.empty() && (budget_.hasBytes() || !sentOrdinary)) {
    const bool ordinary = !due_.back().predicted;
    const Outcome outcome = writeLastDue(sequence, room);
    if (outcome == Outcome::NoRoom) break;
    sentOrdinary |= outcome == Outcome::Written && ordinary;
  }

  writePieces(sequence, room);

  const bool first = std::exchange(isFirst_, false);
  if (usage_) {
    usage_->pageBytes += pages.size() - room.size();
    measureEnd();
  }
  const bool whole = first && due_.empty() && !deferredAny_;
  const int flags =
      EnvelopeFlags::snapshot | (first ? EnvelopeFlags::first : 0) | (whole ? EnvelopeFlags::whole : 0) |
      ((synced_ || whole) && (!streams_ || streams_->hasDeliveredFirst()) ? EnvelopeFlags::synced : 0);
  return {{pages.data(), room.data()}, static_cast<std::uint8_t>(flags)};
}

void SnapshotWriter::acknowledge(std::uint64_t sequence) {
  if (streams_) streams_->acknowledge(sequence);
  for (const InFlight& section : std::ranges::equal_range(inFlight_, sequence, {}, &InFlight::sequence)) {
    histories_[section.page].acknowledge(section.part, section.version);
    newestAcked_ = std::max(newestAcked_, sequence);
  }
}

void SnapshotWriter::forgetOldPackets() {
  // What an acknowledged packet overtook counts as lost. If it does arrive, it is merely sent once more.
  const std::uint64_t newestForgotten =
      std::max(newestAcked_, newestSent_ - std::min(newestSent_, packetsRemembered));
  inFlight_.erase(inFlight_.begin(),
                  std::ranges::upper_bound(inFlight_, newestForgotten, {}, &InFlight::sequence));
}

}  // namespace matchwood::replication
