// The ids that clients know entities by. They are apart from the server's own serials, which count hidden
// entities too, in an order that hidden components and private messages affect.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "matchwood/ecs/random.hpp"
#include "matchwood/replication/viewer.hpp"
#include "matchwood/support/trim.hpp"

namespace matchwood::replication {

class NetIds {
 public:
  /// No client may learn anything of `secret`.
  explicit NetIds(Random secret);

  /// For an entity that everyone sees: the next in order, which is cheap to send.
  NetId issueInOrder(EntitySerial serial);
  /// For any other: a keyed permutation of its serial, so it is never given twice, and says nothing.
  [[nodiscard]] NetId masked(EntitySerial serial) const;
  /// Undoes either. Any masked id gives some serial, so check that its entity has that id.
  [[nodiscard]] EntitySerial serialOf(NetId id) const;

  template <class IsGone>
  void forget(IsGone isGone) {
    std::erase_if(inOrder_, [&](const Issued& issued) { return isGone(issued.serial); });
  }
  void trim() { trimLists(inOrder_); }
  /// The next in order.
  [[nodiscard]] Word next() const { return next_; }
  void skipTo(Word next) { next_ = std::max(next_, next); }
  /// Counting goes on, unless `restart`.
  void clear(bool restart);

 private:
  static constexpr Word firstInOrder = static_cast<Word>(NetId::MatchState) + 1;

  struct Issued {
    NetId id;
    EntitySerial serial;
  };

  /// One round of a Feistel network, which is its own inverse.
  [[nodiscard]] Word mix(Word value, unsigned round) const;

  std::array<std::uint64_t, 2> key_;
  std::vector<Issued> inOrder_;
  Word next_ = firstInOrder;
};

}  // namespace matchwood::replication
