// Puts the pieces of a client's streams in order, and holds the newest whole value of each.
#pragma once

#include <functional>
#include <map>

#include "pages/pieces.hpp"

namespace matchwood::replication {

class ReceivedStreams {
 public:
  [[nodiscard]] bool empty() const { return streams_.empty(); }
  void clear();

  /// Whether the piece starts a stream. One in a late snapshot may be of a stream that has ended since.
  [[nodiscard]] bool opens(const Piece& piece) const {
    return piece.index == 0 || (piece.index != Piece::closing && !streams_.contains(piece.stream));
  }
  /// Appends to `updated` the entity of a value that it completes. False if the stream can go no further.
  [[nodiscard]] bool take(const Piece& piece, std::uint64_t tick, std::span<const ComponentInfo> components,
                          std::vector<NetId>& updated);

  /// Null until its first update is complete.
  [[nodiscard]] const Quantized* valueOf(NetId entity, std::uint32_t component) const;
  /// The server ends a stream as soon as a page no longer marks its component, so a page of that tick says so
  /// too.
  void closeUnmarked(NetId entity, std::uint64_t tick,
                     const std::function<bool(std::uint32_t component)>& isMarked);

 private:
  using Key = std::pair<NetId, std::uint32_t>;
  struct Early {
    std::vector<std::uint8_t> bytes;
    bool endsUpdate;
  };
  struct Stream {
    std::optional<Key> key;
    std::uint64_t openedAt = 0;
    std::uint32_t next = 0;
    std::map<std::uint32_t, Early> early;
    std::vector<std::uint8_t> update;
    std::size_t updateLimit = 0;
    std::optional<Quantized> value;
  };

  void close(std::uint32_t number);

  std::map<std::uint32_t, Stream> streams_;
  std::map<Key, std::uint32_t> numbers_;
};

}  // namespace matchwood::replication
