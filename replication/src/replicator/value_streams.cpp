#include "replicator/value_streams.hpp"

#include "matchwood/protocol/keys.hpp"

namespace matchwood::replication {

ValueUpdate::ValueUpdate(const FieldInfo& root, std::optional<Quantized> earlier, Quantized value)
    : root_(root),
      earlier_(std::move(earlier)),
      value_(std::move(value)),
      bytes_(writeUpdate(root, earlier_ ? &*earlier_ : nullptr, value_)) {}

const FieldWeights& ValueUpdate::weights() const {
  std::call_once(weighed_, [this] {
    addWeights(root_, earlier_ ? std::optional<ValueAt>{earlier_->at()} : std::nullopt, value_.at(),
               weights_);
  });
  return weights_;
}

Update UpdateCache::get(NetId entity, const FieldInfo& root, const std::optional<Quantized>& earlier,
                        const Quantized& value) {
  const std::scoped_lock lock{mutex_};
  const auto [first, end] = made_.equal_range(entity);
  const auto known =
      std::find_if(first, end, [&](const auto& entry) { return entry.second->is(root, earlier, value); });
  if (known != end) return known->second;
  return made_.emplace(entity, std::make_shared<const ValueUpdate>(root, earlier, value))->second;
}

void ValueStreams::want(const CapturedEntity& entity, std::uint32_t component, const Sight& sight) {
  const auto [number, isNew] = numbers_.try_emplace({entity.id, component}, nextNumber_);
  Stream& stream = isNew ? streams_.emplace(nextNumber_++, Stream{entity.id, component}).first->second
                         : streams_.at(number->second);
  stream.wantedAt = capture_.time().tick;

  const Kind::Entry& entry = *entity.kind->find(component);
  const FieldInfo& root = *entry.root;
  const ValueAt value = capture_.values().of(entity, entry);
  thread_local std::vector<NetId> named;
  named.clear();
  const auto name = [&](NetId serial) { named.push_back(capture_.idSeen(serial, sight)); };
  if (entry.isKept) {
    std::ranges::for_each(CapturedValues::keptOf(entity, entry).references, name);
  } else {
    eachReference(root, value, name);
  }
  if (!isNew && named == stream.named &&
      std::ranges::equal(stream.source.words, std::span{value.words, root.words}) &&
      std::ranges::equal(stream.source.boxes, std::span{value.boxes, root.boxes})) {
    return;
  }
  stream.named = named;
  stream.wanted = stream.source = Quantized::copyOf(root, value);
  if (named.empty()) return;
  mapReferences(root, stream.wanted.at(), [&](NetId serial) { return capture_.idSeen(serial, sight); });
  if (stream.sent) shareBoxes(root, stream.sent->at(), stream.wanted.at());
}

void ValueStreams::closeOthers() {
  std::erase_if(streams_, [this](const auto& entry) {
    const auto& [number, stream] = entry;
    if (stream.wantedAt == capture_.time().tick) return false;
    numbers_.erase({stream.entity, stream.component});
    undeliveredFirst_ -= stream.isFirst ? 1 : 0;
    if (stream.sent) {
      closing_.insert(number);
      lost_.push_back({number, Piece::closing});
    }
    return true;
  });
}

void ValueStreams::markAsFirst() {
  for (auto& [number, stream] : streams_) stream.isFirst = true;
  undeliveredFirst_ = streams_.size();
}

std::vector<std::uint32_t> ValueStreams::underWay(NetId entity) const {
  std::vector<std::uint32_t> components;
  for (auto entry = numbers_.lower_bound({entity, 0});
       entry != numbers_.end() && entry->first.first == entity; ++entry) {
    const Stream& stream = streams_.at(entry->second);
    if (!stream.cuts.empty() || hasNews(stream)) components.push_back(stream.component);
  }
  return components;
}

bool ValueStreams::hasNews(const Stream& stream) const {
  return stream.cuts.size() < window_ && (stream.update || stream.sent != stream.wanted);
}

ValueStreams::Cut* ValueStreams::find(PieceName name) {
  const auto stream = streams_.find(name.stream);
  if (stream == streams_.end() || name.index < stream->second.firstCut) return nullptr;
  Cut& cut = stream->second.cuts[name.index - stream->second.firstCut];
  return cut.acknowledged ? nullptr : &cut;
}

bool ValueStreams::isOwed(PieceName name) {
  return name.index == Piece::closing ? closing_.contains(name.stream) : find(name) != nullptr;
}

void ValueStreams::prepare(double resendAfterTicks, std::size_t pieceBytes) {
  constexpr std::uint64_t packetsAwaited = 1024;
  pieceBytes_ = pieceBytes;
  for (; expired_ < inFlight_.size() &&
         static_cast<double>(capture_.time().tick - inFlight_[expired_].tick) >= resendAfterTicks;
       ++expired_) {
    if (isOwed(inFlight_[expired_].piece)) lost_.push_back(inFlight_[expired_].piece);
  }
  // One that counts as lost may yet be acknowledged, where the round trip has grown.
  for (; expired_ > 0; --expired_) {
    const InFlight& oldest = inFlight_.front();
    if (isOwed(oldest.piece) && oldest.sequence + packetsAwaited > inFlight_.back().sequence) break;
    inFlight_.pop_front();
  }
  for (auto& [number, stream] : streams_) {
    if (hasNews(stream) && !std::exchange(stream.isReady, true)) ready_.push_back(number);
  }
  dropSettled();
}

void ValueStreams::prepareAll() {
  window_ = SIZE_MAX;
  prepare(0, maxPieceBytes);
}

void ValueStreams::dropSettled() {
  while (!lost_.empty() && !isOwed(lost_.front())) lost_.pop_front();
  for (; !ready_.empty(); ready_.pop_front()) {
    const auto stream = streams_.find(ready_.front());
    if (stream == streams_.end()) continue;
    if (hasNews(stream->second)) break;
    stream->second.isReady = false;
  }
}

void ValueStreams::cutNext(std::uint32_t number, Stream& stream) {
  if (!stream.update) {
    stream.update =
        cache_.get(stream.entity, capture_.components()[stream.component].root, stream.sent, stream.wanted);
    stream.sent = stream.wanted;
    stream.cutBytes = 0;
  }
  const std::span<const std::uint8_t> rest = stream.update->bytes().subspan(stream.cutBytes);
  const Cut& cut = stream.cuts.emplace_back(
      Cut{stream.update, rest.first(std::min(rest.size(), pieceBytes_)), rest.size() <= pieceBytes_});
  stream.cutBytes += cut.bytes.size();
  if (cut.endsUpdate) stream.update = nullptr;
  lost_.push_back({number, static_cast<std::uint32_t>(stream.firstCut + stream.cuts.size() - 1)});
}

std::optional<ValueStreams::Written> ValueStreams::write(std::uint64_t sequence,
                                                         std::span<std::uint8_t>& room) {
  dropSettled();
  if (!hasDue()) return std::nullopt;
  if (lost_.empty()) {
    ready_.push_back(ready_.front());
    ready_.pop_front();
    cutNext(ready_.back(), streams_.at(ready_.back()));
  }
  const PieceName name = lost_.front();
  Piece piece{name.stream, name.index};
  if (name.index != Piece::closing) {
    const Stream& stream = streams_.at(name.stream);
    piece = {name.stream,      name.index, stream.entity, stream.component, find(name)->endsUpdate,
             find(name)->bytes};
  }
  const std::size_t size = piece.write(room);
  if (size == 0) return std::nullopt;
  room = room.subspan(size);
  inFlight_.push_back({sequence, capture_.time().tick, name});
  lost_.pop_front();
  dropSettled();
  return Written{piece.component, size, name.index != Piece::closing ? find(name)->update.get() : nullptr};
}

void ValueStreams::acknowledge(std::uint64_t sequence) {
  for (const InFlight& sent : std::ranges::equal_range(inFlight_, sequence, {}, &InFlight::sequence)) {
    if (sent.piece.index == Piece::closing) closing_.erase(sent.piece.stream);
    Cut* cut = find(sent.piece);
    if (!cut) continue;
    cut->acknowledged = true;
    Stream& stream = streams_.at(sent.piece.stream);
    for (; !stream.cuts.empty() && stream.cuts.front().acknowledged; ++stream.firstCut) {
      if (stream.cuts.front().endsUpdate && std::exchange(stream.isFirst, false)) --undeliveredFirst_;
      stream.cuts.pop_front();
    }
  }
}

}  // namespace matchwood::replication
