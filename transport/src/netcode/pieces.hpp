// A payload in two or three datagrams, for a path that loses large ones. Its pieces have consecutive
// sequences, and each starts with a byte: the number of pieces times 16, plus its own index.
#pragma once

#include <vector>

#include "netcode/packets.hpp"

namespace matchwood::transport::netcode {

using PieceBuffer = std::array<std::uint8_t, maxPieceContentBytes>;

/// The content of one of `count` pieces. The payload must have at least `count` bytes.
Bytes writePiece(Bytes payload, std::size_t index, std::size_t count, PieceBuffer& buffer);

/// Holds the pieces of the last few payloads, and forgets the oldest to make room.
class PieceJoiner {
 public:
  static bool isValid(Bytes content);
  /// Takes a valid piece that it has not had. Gives the payload that it completes, aligned to 8 and valid
  /// until the next call.
  std::optional<Bytes> add(std::uint64_t sequence, Bytes content);

 private:
  struct Unfinished {
    std::uint64_t firstSequence = 0;
    std::size_t count = 0;
    std::array<std::vector<std::uint8_t>, maxPieces> pieces;
  };

  std::vector<Unfinished> unfinished_;
  std::vector<std::uint8_t> joined_;
};

}  // namespace matchwood::transport::netcode
