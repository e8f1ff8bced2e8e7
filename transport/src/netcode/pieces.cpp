#include "netcode/pieces.hpp"

#include <algorithm>

namespace matchwood::transport::netcode {
namespace {

/// A burst of reliable data whose pieces all overtake each other.
constexpr std::size_t maxUnfinished = 32;

std::size_t pieceCount(Bytes content) { return content[0] >> 4U; }
std::size_t pieceIndex(Bytes content) { return content[0] & 0xfU; }

}  // namespace

Bytes writePiece(Bytes payload, std::size_t index, std::size_t count, PieceBuffer& buffer) {
  const std::size_t first = payload.size() * index / count;
  WireWriter out{buffer};
  out.put(static_cast<std::uint8_t>(count << 4U | index));
  out.put(payload.subspan(first, payload.size() * (index + 1) / count - first));
  return out.written();
}

bool PieceJoiner::isValid(Bytes content) {
  const std::size_t count = pieceCount(content);
  return count >= 2 && count <= maxPieces && pieceIndex(content) < count &&
         content.size() - 1 <= maxPayloadBytes / count;
}

std::optional<Bytes> PieceJoiner::add(std::uint64_t sequence, Bytes content) {
  const std::uint64_t first = sequence - pieceIndex(content);
  const std::size_t count = pieceCount(content);
  auto payload = std::ranges::find_if(unfinished_, [&](const Unfinished& each) {
    return each.firstSequence == first && each.count == count;
  });
  if (payload == unfinished_.end()) {
    if (unfinished_.size() == maxUnfinished) unfinished_.erase(unfinished_.begin());
    payload = unfinished_.insert(unfinished_.end(), {first, count, {}});
  }
  payload->pieces[pieceIndex(content)].assign(content.begin() + 1, content.end());

  const std::span pieces = std::span{payload->pieces}.first(count);
  if (std::ranges::any_of(pieces, [](const auto& piece) { return piece.empty(); })) return std::nullopt;
  joined_.clear();
  for (const auto& piece : pieces) joined_.insert(joined_.end(), piece.begin(), piece.end());
  unfinished_.erase(payload);
  return joined_;
}

}  // namespace matchwood::transport::netcode
