// The one seam for cache tuning. It is not installed, and links nothing: any library may include it.
//
// With thousands of clients, little of one is still cached from its last tick, and following its pointers
// waits for memory one line at a time. A flat list of where they lead lets those waits overlap.
#pragma once

#include <algorithm>
#include <array>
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
  /// Nothing for a WebSocket.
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

/// Some cache lines in a row.
struct Lines {
  /// The processor streams the rest of a long array by itself.
  static constexpr std::size_t most = 127;

  static Lines of(std::span<const std::byte> bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(bytes.data());
    return {first / lineBytes, std::min((first % lineBytes + bytes.size() + lineBytes - 1) / lineBytes, most)};
  }
  void prefetch() const {
    for (std::uintptr_t line = first, end = line + count; line < end; ++line) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      matchwood::prefetch(reinterpret_cast<const void*>(line * lineBytes));
    }
  }

  std::uint64_t first : 57;
  std::uint64_t count : 7;
};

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
      const Lines lines = Lines::of(piece);
      total += lines.count;
      if (total > maxLines) return;
      pieces_.push_back(lines);
    }
  }

  [[nodiscard]] std::span<const Lines> pieces() const { return pieces_; }
  void prefetch() const { prefetchShare(0, 1); }

  /// One of `shares` equal runs of the list, or nothing past the last. The processor waits for only so many
  /// lines at once, so it pays to do other work between shares.
  void prefetchShare(std::size_t share, std::size_t shares) const {
    const std::size_t last = std::min(pieces_.size() * (share + 1) / shares, pieces_.size());
    for (std::size_t index = pieces_.size() * share / shares; index < last; ++index) pieces_[index].prefetch();
  }

 private:
  /// More would push its own first lines out of the cache.
  static constexpr std::size_t maxLines = 2048;

  std::vector<Lines> pieces_;
};

/// Memory that this thread is about to need. Asked for hundreds of lines at once, a processor ignores most. So
/// they wait here, and the work that comes first fetches a few between its own steps.
class Trickle {
 public:
  static Trickle& ofThisThread() {
    static constinit thread_local Trickle trickle;
    return trickle;
  }

  /// Forgets all that waits. `later` comes after whatever is added.
  void restart(std::span<const Lines> later) {
    next_ = added_ = 0;
    laterLeft_ = std::min(later.size(), later_.size());
    std::reverse_copy(later.begin(), later.begin() + laterLeft_, later_.begin());
  }
  template <class T, std::size_t Size>
  void add(std::span<T, Size> items) {
    if (added_ < first_.size()) first_[added_++] = Lines::of(std::as_bytes(items));
  }

  static void fetchSome() {
    Trickle& self = ofThisThread();
    if (self.next_ < self.added_ || self.laterLeft_ > 0) self.fetch();
  }

 private:
  void fetch() {
    constexpr std::size_t linesAtOnce = 12;
    for (std::size_t room = linesAtOnce; room > 0 && (next_ < added_ || laterLeft_ > 0);) {
      Lines& rest = next_ < added_ ? first_[next_] : later_[laterLeft_ - 1];
      const Lines some{rest.first, std::min<std::size_t>(rest.count, room)};
      some.prefetch();
      room -= some.count;
      rest = {rest.first + std::uint64_t{some.count}, std::uint64_t{rest.count} - some.count};
      if (rest.count == 0) next_ < added_ ? ++next_ : --laterLeft_;
    }
  }

  std::size_t next_ = 0, added_ = 0, laterLeft_ = 0;
  std::array<Lines, 96> first_{}, later_{};
};

inline constexpr std::size_t viewersAhead = 3;
/// Call it for a viewer with so many others to be served before it, and so on down to 1, which restarts the
/// trickle.
void expectViewer(const Viewer& viewer, std::size_t othersBefore);

}  // namespace matchwood
