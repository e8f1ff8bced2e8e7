// What the capacity of Agones' counter of rooms should be.
//
// The autoscaler takes capacity minus count as spare room, and the allocator believes it too. So a server
// must offer no room that it would refuse to fill.
#pragma once

#include <cstdint>
#include <set>

namespace matchwood::serving {

class RoomOffer {
 public:
  struct Condition {
    std::int64_t matches = 0;
    bool takesPlayers = true;  ///< Neither full nor overloaded.
    bool leaving = false;      ///< Superseded, or draining.
  };

  explicit RoomOffer(std::int64_t maxMatches) : maxMatches_{maxMatches}, limit_{maxMatches} {}

  /// The counter has this capacity. Unless the server lowered it to that, it is the operator's limit.
  void see(std::int64_t capacity);
  /// The most matches that the server may hold.
  [[nodiscard]] std::int64_t limit() const { return limit_; }
  /// The capacity to ask for.
  [[nodiscard]] std::int64_t ask(const Condition& server);

 private:
  std::int64_t maxMatches_;
  std::int64_t limit_;
  std::set<std::int64_t> lowered_;  // to which it has ever asked; the sidecar may show one of them late
};

}  // namespace matchwood::serving
