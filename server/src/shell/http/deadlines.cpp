#include "shell/http/deadlines.hpp"

#include <sys/socket.h>

#include <condition_variable>

namespace matchwood::shell {

RequestDeadlines::RequestDeadlines(transport::Duration patience)
    : patience_{patience}, thread_{[this](const std::stop_token& stop) { watch(stop); }} {}

void RequestDeadlines::start(int socket) {
  const std::scoped_lock lock{mutex_};
  deadlines_[socket] = std::chrono::steady_clock::now() + patience_;
}

void RequestDeadlines::cancel(int socket) {
  const std::scoped_lock lock{mutex_};
  deadlines_.erase(socket);
}

void RequestDeadlines::watch(const std::stop_token& stop) {
  std::condition_variable_any sleep;
  std::unique_lock lock{mutex_};
  while (!sleep.wait_for(lock, stop, patience_ / 20, [&] { return stop.stop_requested(); })) {
    std::erase_if(deadlines_, [now = std::chrono::steady_clock::now()](const auto& entry) {
      if (now < entry.second) return false;
      shutdown(entry.first, SHUT_RDWR);
      return true;
    });
  }
}

}  // namespace matchwood::shell
