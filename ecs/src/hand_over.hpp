// HandOver: the work that branches have left for the root's barrier. Any thread may use it.
#pragma once

#include <matchwood/ecs/detail/job_queue.hpp>

#include <mutex>
#include <vector>

namespace matchwood::ecs_detail {

class HandOver {
 public:
  /// What one turn left.
  struct Parcel {
    std::shared_ptr<World> sender;
    std::unique_ptr<JobQueue> jobs;
    std::uint64_t tick;  // the sender's
    std::size_t arrival;
  };

  [[nodiscard]] bool empty() const { return !any_; }
  /// Takes the jobs, and leaves a used queue or null in their place.
  void add(std::shared_ptr<World> sender, std::uint64_t tick, std::unique_ptr<JobQueue>& jobs);
  /// Calls `run` for each parcel that is waiting, oldest sender first. One thread at a time.
  template <class F>
  void drain(F run) {
    take();
    for (Parcel& parcel : taken_) run(parcel);
    recycle();
  }

 private:
  void take();
  void recycle();

  std::mutex mutex_;
  std::atomic<bool> any_{false};
  std::vector<Parcel> waiting_;
  std::vector<std::unique_ptr<JobQueue>> spare_;
  std::vector<Parcel> taken_;
};

}  // namespace matchwood::ecs_detail
