#include "deadlines.hpp"

#include <sys/socket.h>

#include <matchwood/support/periodic.hpp>

namespace matchwood::serving {

RequestDeadlines::RequestDeadlines(transport::Duration patience)
    : patience_{patience}, thread_{repeatEvery(patience / 20, [this] { cutOffTheLate(); })} {}

void RequestDeadlines::start(int socket) {
  const std::scoped_lock lock{mutex_};
  deadlines_[socket] = std::chrono::steady_clock::now() + patience_;
}

void RequestDeadlines::cancel(int socket) {
  const std::scoped_lock lock{mutex_};
  deadlines_.erase(socket);
}

void RequestDeadlines::cutOffTheLate() {
  const std::scoped_lock lock{mutex_};
  std::erase_if(deadlines_, [now = std::chrono::steady_clock::now()](const auto& entry) {
    if (now < entry.second) return false;
    shutdown(entry.first, SHUT_RDWR);
    return true;
  });
}

}  // namespace matchwood::serving
