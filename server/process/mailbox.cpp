#include "process/mailbox.hpp"

#include <algorithm>

namespace matchwood::serving {

bool Mailbox::post(Lane lane, Task task) {
  {
    const std::scoped_lock lock{mutex_};
    std::deque<Task>& queue = lanes_[static_cast<std::size_t>(lane)];
    if (queue.size() == capacity) return false;
    queue.push_back(std::move(task));
  }
  posted_.notify_one();
  return true;
}

Mailbox::Task Mailbox::take() {
  const std::scoped_lock lock{mutex_};
  for (std::deque<Task>& queue : lanes_) {
    if (queue.empty()) continue;
    Task task = std::move(queue.front());
    queue.pop_front();
    return task;
  }
  return {};
}

void Mailbox::waitUntil(transport::Time deadline) {
  std::unique_lock lock{mutex_};
  posted_.wait_until(lock, deadline,
                     [this] { return !std::ranges::all_of(lanes_, &std::deque<Task>::empty); });
}

}  // namespace matchwood::serving
