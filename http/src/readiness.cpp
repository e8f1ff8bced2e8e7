#include <matchwood/http/readiness.hpp>

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <span>
#include <system_error>

namespace matchwood::serving {

Readiness::Readiness(std::size_t parts) {
  while (polls_.size() < parts) {
    const int poll = epoll_create1(EPOLL_CLOEXEC);
    if (poll < 0) throw std::system_error{errno, std::system_category(), "cannot watch sockets"};
    polls_.push_back(poll);
  }
}

Readiness::~Readiness() {
  for (const int poll : polls_) close(poll);
}

Readiness::Flag& Readiness::watch(int socket) {
  const std::scoped_lock lock{mutex_};
  if (free_.empty()) free_.push_back(&flags_.emplace_back());
  Flag& flag = *free_.back();
  free_.pop_back();
  ++watched_;
  flag.bits_ = Flag::readable;
  epoll_event interest{EPOLLIN | EPOLLRDHUP | EPOLLET, {.ptr = &flag}};
  // One that the kernel will not watch is always read.
  if (epoll_ctl(pollOf(socket), EPOLL_CTL_ADD, socket, &interest) != 0) flag.bits_ = Flag::ended;
  return flag;
}

void Readiness::forget(int socket, Flag& flag) {
  epoll_ctl(pollOf(socket), EPOLL_CTL_DEL, socket, nullptr);
  const std::scoped_lock lock{mutex_};
  --watched_;
  free_.push_back(&flag);
}

std::size_t Readiness::update(std::size_t part) {
  std::array<epoll_event, 256> events;
  std::size_t all = 0;
  // The bound is for sockets that are ready again as soon as they are taken.
  for (std::size_t count = events.size(); count == events.size() && all < watched_; all += count) {
    count = std::max(0, epoll_wait(polls_[part], events.data(), events.size(), 0));
    const auto now = std::chrono::steady_clock::now();
    for (const epoll_event& event : std::span{events}.first(count)) {
      Flag& flag = *static_cast<Flag*>(event.data.ptr);
      if (event.events != EPOLLIN) {
        flag.bits_ |= Flag::ended;
      } else if (!flag.isSet()) {
        flag.since_.store(now, std::memory_order_relaxed);
        flag.bits_ |= Flag::readable | Flag::dated;
      } else {
        flag.bits_ |= Flag::readable;
      }
    }
  }
  return all;
}

}  // namespace matchwood::serving
