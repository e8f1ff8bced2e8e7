#include "hand_over.hpp"

#include <matchwood/ecs/world.hpp>

#include <algorithm>

namespace matchwood::ecs_detail {

void HandOver::add(std::shared_ptr<World> sender, std::uint64_t tick, std::unique_ptr<JobQueue>& jobs) {
  const std::lock_guard lock{mutex_};
  waiting_.push_back({std::move(sender), std::move(jobs), tick, waiting_.size()});
  any_ = true;
  if (spare_.empty()) return;
  jobs = std::move(spare_.back());
  spare_.pop_back();
}

void HandOver::take() {
  {
    const std::lock_guard lock{mutex_};
    taken_.swap(waiting_);
    any_ = false;
  }
  std::ranges::sort(taken_, {},
                    [](const Parcel& each) { return std::pair{each.sender->uid(), each.arrival}; });
}

void HandOver::recycle() {
  for (Parcel& parcel : taken_) parcel.jobs->clear();
  {
    const std::lock_guard lock{mutex_};
    for (Parcel& parcel : taken_) spare_.push_back(std::move(parcel.jobs));
  }
  taken_.clear();
}

}  // namespace matchwood::ecs_detail
