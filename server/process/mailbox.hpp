// How other threads reach the host: they post a task, and a worker runs it between turns.
#pragma once

#include <matchwood/server/host.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>

namespace matchwood::serving {

class Mailbox {
 public:
  using Task = std::function<void(Host&, transport::Time now)>;

  /// Each has its own queue, so that a rush of players cannot lock an operator out.
  enum class Lane : std::uint8_t { Operator, Public };
  static constexpr std::size_t capacity = 4096;

  /// From any thread. False when the lane is full.
  [[nodiscard]] bool post(Lane lane, Task task);

  /// The next task, an operator's first, or an empty one.
  Task take();
  /// Sleeps until a task waits, or until the deadline.
  void waitUntil(transport::Time deadline);

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::array<std::deque<Task>, 2> lanes_;
};

}  // namespace matchwood::serving
