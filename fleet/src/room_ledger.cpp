#include <matchwood/fleet/room_ledger.hpp>

#include <algorithm>
#include <utility>

namespace matchwood::serving {

std::int64_t RoomLedger::correction(const Reading& reading, transport::Time now) {
  constexpr std::int64_t maxRise = 1'000'000;
  const std::int64_t rise = std::clamp<std::int64_t>(reading.count - expected_ - early_, 0, maxRise);
  allocations_.insert(allocations_.end(), static_cast<std::size_t>(rise), now + patience_);

  early_ = reading.created - std::exchange(created_, reading.created);
  for (; early_ > 0 && !allocations_.empty(); --early_) allocations_.pop_front();
  while (!allocations_.empty() && allocations_.front() <= now) allocations_.pop_front();

  seen_ = reading.count;
  const std::int64_t rooms = std::max<std::int64_t>(reading.matches - early_, 0) + std::ssize(allocations_);
  expected_ = std::min(rooms, reading.capacity);
  return expected_ - seen_;
}

}  // namespace matchwood::serving
