// How a client tells its game what happened. docs/clients.md gives the order.
#pragma once

#include <list>

#include "matchwood/client/client.hpp"

namespace matchwood::client_detail {

template <class... Args>
class Listeners {
 public:
  void add(std::function<void(Args...)> callback) {
    callbacks_.push_back(std::make_unique<Function>(std::move(callback)));
  }
  [[nodiscard]] bool empty() const { return callbacks_.empty(); }
  void operator()(Args... args) const {
    // By index, since a callback may add callbacks.
    for (std::size_t index = 0, count = callbacks_.size(); index < count; ++index)
      (*callbacks_[index])(args...);
  }

 private:
  using Function = std::function<void(Args...)>;
  std::vector<std::unique_ptr<Function>> callbacks_;
};

/// Callbacks that wait for `poll`, so that none runs inside another of the client's calls.
class CallbackQueue {
 public:
  void add(std::function<void()> callback) { waiting_.push_back(std::move(callback)); }
  /// Runs those that wait now. Any that they add, or that follow one which throws, wait for the next run.
  void run() {
    for (std::size_t left = waiting_.size(); left > 0; --left) {
      const std::function<void()> callback = std::move(waiting_.front());
      waiting_.pop_front();
      callback();
    }
  }

 private:
  std::list<std::function<void()>> waiting_;
};

struct Events {
  CallbackQueue queue;
  Listeners<const control::Joined&> joined;
  Listeners<ClientState> state;
  Listeners<MatchState> matchState;
  Listeners<const SnapshotInfo&> snapshot;
  Listeners<std::uint64_t, bool> tick;
  Listeners<std::uint64_t, std::span<const Word>> input;
  Listeners<transport::Time> polled;
  Listeners<const Record&, std::uint64_t> message;
  Listeners<const std::string&, const std::string&> refused;
};

}  // namespace matchwood::client_detail
