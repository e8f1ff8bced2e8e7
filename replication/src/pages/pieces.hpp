// A component that is too large for its page comes in a stream of its own: an *update* with its whole value,
// and then one for each edit. Updates are cut into numbered *pieces*, which are sent until they are
// acknowledged.
#pragma once

#include "matchwood/protocol/range_coder.hpp"
#include "matchwood/protocol/schema.hpp"

namespace matchwood::replication {

/// A piece is never more than this far ahead of the oldest that the client may lack.
inline constexpr std::uint32_t pieceWindow = 4096;
/// Four of these fill a datagram.
inline constexpr std::size_t maxPieceBytes = 272;

struct Piece {
  /// In the place of an index: the stream has ended.
  static constexpr std::uint32_t closing = ~std::uint32_t{0};

  std::uint32_t stream = 0;  ///< Never used twice in an epoch.
  std::uint32_t index = 0;
  // In a stream's first piece.
  NetId entity = NetId::None;
  std::uint32_t component = 0;
  bool endsUpdate = false;
  std::span<const std::uint8_t> bytes;

  /// As a whole section. Gives its size, or 0 if it does not fit.
  [[nodiscard]] std::size_t write(std::span<std::uint8_t> room) const;
  /// After its section's kind. It gives the bytes that follow, and its own point into what is read.
  std::span<const std::uint8_t> read(RangeDecoder& in);
};

/// The update that makes `value` from `earlier`, or from nothing if that is null.
std::vector<std::uint8_t> writeUpdate(const FieldInfo& root, const Quantized* earlier,
                                      const Quantized& value);
/// The most bytes that one takes.
std::size_t maxUpdateBytes(const FieldInfo& root);
/// False if it is malformed, or fails its checksum.
[[nodiscard]] bool readUpdate(const FieldInfo& root, std::span<const std::uint8_t> bytes,
                              std::optional<Quantized>& value);

}  // namespace matchwood::replication
