// The one seam for cache tuning. It is not installed, and links nothing: any library may include it.
//
// With thousands of clients, little of one is still cached from its last tick, and following its pointers
// waits for memory one line at a time. A flat list of where they lead lets those waits overlap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace matchwood {

class Client;
class Replicator;
class Viewer;
class World;
namespace transport {
class Channel;
class Connection;
}  // namespace transport

/// The memory that some work is likely to touch. Each library defines the members for its own classes.
class MemoryList {
 public:
  void clear() { pieces_.clear(); }
  [[nodiscard]] std::span<const std::span<const std::byte>> pieces() const { return pieces_; }

  template <class T>
  void add(const T* first, std::size_t count = 1) {
    addBetween(static_cast<const void*>(first), static_cast<const void*>(first + count));
  }
  template <class... Lists>
  void addLists(const Lists&... lists) {
    (add(lists.data(), lists.size()), ...);
  }
  void addBetween(const void* first, const void* end) {
    pieces_.emplace_back(static_cast<const std::byte*>(first), static_cast<const std::byte*>(end));
  }

  void addTick(const World& world);
  /// A capture, and the snapshots of the first few viewers.
  void addSnapshots(const Replicator& replicator, std::size_t maxViewers);
  void addAcks(const Viewer& viewer);
  /// The next few dozen exchanges.
  void addExchanges(const transport::Channel& channel);
  void addExchanges(const transport::Connection& connection);
  void addPoll(const Client& client);

 private:
  std::vector<std::span<const std::byte>> pieces_;
};

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);  // to the nearest cache: a hint for the second gained half as much
  asm volatile("");             // or g++ removes any call that does nothing but prefetch
#endif
}

inline constexpr std::size_t lineBytes = 64;

template <class T, std::size_t Size>
void prefetchAll(std::span<T, Size> items) {
  const std::span bytes = std::as_bytes(items);
  for (std::size_t at = 0; at < bytes.size(); at += lineBytes) prefetch(&bytes[at]);
}

/// It is only ever prefetched, so it may be out of date, and may name memory that has been freed.
class Footprint {
 public:
  void assign(const MemoryList& list) {
    const std::span pieces = list.pieces();
    // Its room follows what was offered, not what was kept, which changes from one call to the next.
    if (pieces_.capacity() < std::min(pieces.size(), maxLines))
      pieces_.reserve(std::min(pieces.size() * 3 / 2, maxLines));
    pieces_.clear();
    std::size_t total = 0;
    for (const std::span<const std::byte> piece : pieces) {
      if (piece.empty()) continue;
      const auto first = reinterpret_cast<std::uintptr_t>(piece.data());
      const std::size_t lines =
          std::min((first % lineBytes + piece.size() - 1) / lineBytes + 1, maxPieceLines);
      total += lines;
      if (total > maxLines) return;
      pieces_.push_back({first / lineBytes, lines});
    }
  }

  void prefetchList() const { prefetchAll(std::span{pieces_}); }
  void prefetch() const { prefetchShare(0, 1); }

  /// One of `shares` equal runs of the list, or nothing past the last. The processor waits for only so many
  /// lines at once, so it pays to do other work between shares.
  void prefetchShare(std::size_t share, std::size_t shares) const {
    const std::size_t last = std::min(pieces_.size() * (share + 1) / shares, pieces_.size());
    for (std::size_t index = pieces_.size() * share / shares; index < last; ++index) {
      const Piece piece = pieces_[index];
      for (std::uintptr_t line = piece.firstLine, end = line + piece.lines; line < end; ++line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        matchwood::prefetch(reinterpret_cast<const void*>(line * lineBytes));
      }
    }
  }

 private:
  /// The processor streams the rest of a long array by itself.
  static constexpr std::size_t maxPieceLines = 127;
  /// More would push its own first lines out of the cache.
  static constexpr std::size_t maxLines = 2048;

  struct Piece {
    std::uint64_t firstLine : 57;
    std::uint64_t lines : 7;
  };
  std::vector<Piece> pieces_;
};

inline constexpr std::size_t viewersAhead = 3;
/// In a large match, call it for a viewer with so many others to be served before it, and so on down to 1.
void expectViewer(const Viewer& viewer, std::size_t othersBefore);

}  // namespace matchwood
