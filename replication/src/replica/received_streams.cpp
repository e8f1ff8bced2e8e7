#include "replica/received_streams.hpp"

namespace matchwood::replication {

void ReceivedStreams::clear() {
  streams_.clear();
  numbers_.clear();
}

void ReceivedStreams::close(std::uint32_t number) {
  const auto closed = streams_.extract(number);
  if (closed && closed.mapped().key) numbers_.erase(*closed.mapped().key);
}

bool ReceivedStreams::take(const Piece& piece, std::uint64_t tick, std::span<const ComponentInfo> components,
                           std::vector<NetId>& updated) {
  constexpr std::size_t maxStreams = 1 << 20;
  if (piece.index == Piece::closing) {
    close(piece.stream);
    return true;
  }
  Stream& stream = streams_[piece.stream];
  if (piece.index < stream.next) return true;
  if (piece.index - stream.next >= pieceWindow || streams_.size() > maxStreams) return false;
  if (piece.index == 0) {
    if (piece.component >= components.size()) return false;
    const Key key{piece.entity, piece.component};
    if (const auto earlier = numbers_.find(key); earlier != numbers_.end()) close(earlier->second);
    numbers_[key] = piece.stream;
    stream.key = key;
    stream.openedAt = tick;
    stream.updateLimit = maxUpdateBytes(components[piece.component].root);
  }

  stream.early[piece.index] = {{piece.bytes.begin(), piece.bytes.end()}, piece.endsUpdate};
  for (; const auto due = stream.early.extract(stream.next); ++stream.next) {
    stream.update.insert(stream.update.end(), due.mapped().bytes.begin(), due.mapped().bytes.end());
    if (stream.update.size() > stream.updateLimit) return false;
    if (!due.mapped().endsUpdate) continue;
    if (!readUpdate(components[stream.key->second].root, std::exchange(stream.update, {}), stream.value))
      return false;
    updated.push_back(stream.key->first);
  }
  return true;
}

const Quantized* ReceivedStreams::valueOf(NetId entity, std::uint32_t component) const {
  const auto number = numbers_.find({entity, component});
  if (number == numbers_.end()) return nullptr;
  const std::optional<Quantized>& value = streams_.at(number->second).value;
  return value ? &*value : nullptr;
}

void ReceivedStreams::closeUnmarked(NetId entity, std::uint64_t tick,
                                    const std::function<bool(std::uint32_t)>& isMarked) {
  for (auto next = numbers_.lower_bound({entity, 0});
       next != numbers_.end() && next->first.first == entity;) {
    const auto [key, number] = *next++;
    if (streams_.at(number).openedAt <= tick && !isMarked(key.second)) close(number);
  }
}

}  // namespace matchwood::replication
