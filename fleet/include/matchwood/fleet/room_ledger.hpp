// What Agones' counter of rooms should be: the matches, and the allocations whose match may still come.
//
// The allocator adds one behind the server's back, and a match can begin with no allocation, as after a move.
// So the count is compared with the facts in each round. That also mends a write which was lost or doubled.
#pragma once

#include <cstdint>
#include <deque>
#include <matchwood/transport/bytes.hpp>

namespace matchwood::serving {

class RoomLedger {
 public:
  struct Reading {
    std::int64_t count = 0;  ///< Agones'.
    std::int64_t capacity = 0;
    std::int64_t matches = 0;  ///< The server's, now.
    std::int64_t created = 0;  ///< Since the start.
  };

  /// An allocation holds its room for `patience`.
  explicit RoomLedger(transport::Duration patience) : patience_{patience} {}

  /// What to add to the count.
  [[nodiscard]] std::int64_t correction(const Reading& reading, transport::Time now);
  /// The last correction was not made.
  void failed() { expected_ = seen_; }

 private:
  transport::Duration patience_;
  std::deque<transport::Time> allocations_;  // when each lapses
  std::int64_t seen_ = 0;
  std::int64_t expected_ = 0;
  std::int64_t created_ = 0;
  std::int64_t early_ = 0;  // matches of the last round whose allocation had not shown in the count
};

}  // namespace matchwood::serving
