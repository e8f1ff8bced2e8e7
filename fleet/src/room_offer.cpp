#include <matchwood/fleet/room_offer.hpp>

#include <algorithm>

namespace matchwood::serving {

void RoomOffer::see(std::int64_t capacity) {
  if (!lowered_.contains(capacity)) limit_ = std::clamp<std::int64_t>(capacity, 0, maxMatches_);
}

std::int64_t RoomOffer::ask(const Condition& server) {
  std::int64_t capacity = server.takesPlayers ? limit_ : std::min(server.matches, limit_);
  if (server.leaving) capacity = 0;
  if (capacity < limit_) lowered_.insert(capacity);
  return capacity;
}

}  // namespace matchwood::serving
