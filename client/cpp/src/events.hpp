// How a client tells its game what happened. docs/clients.md gives the order.
#pragma once

#include <list>

#include "matchwood/client/client.hpp"
#include "matchwood/support/prefetch.hpp"

namespace matchwood::client_detail {

/// Keeps the first error that a game's callback throws, so that all the others still run.
class FirstError {
 public:
  template <class Call>
  void shield(Call&& call) {
    try {
      call();
    } catch (...) {
      if (!error_) error_ = std::current_exception();
    }
  }
  void rethrow() {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::exception_ptr error_;
};

template <class... Args>
class Listeners {
 public:
  explicit Listeners(FirstError& errors) : errors_(&errors) {}

  void add(std::function<void(Args...)> callback) {
    callbacks_.push_back(std::make_unique<Function>(std::move(callback)));
  }
  [[nodiscard]] bool empty() const { return callbacks_.empty(); }
  void listMemory(MemoryList& out) const {
    out.addLists(callbacks_);
    for (const auto& callback : callbacks_) out.add(callback.get());
  }
  void operator()(Args... args) const {
    // By index, since a callback may add callbacks.
    for (std::size_t index = 0, count = callbacks_.size(); index < count; ++index)
      errors_->shield([&] { (*callbacks_[index])(args...); });
  }

 private:
  using Function = std::function<void(Args...)>;
  std::vector<std::unique_ptr<Function>> callbacks_;
  FirstError* errors_;
};

/// Callbacks that wait for `poll`, so that none runs inside another of the client's calls.
class CallbackQueue {
 public:
  explicit CallbackQueue(FirstError& errors) : errors_(&errors) {}

  void add(std::function<void()> callback) { waiting_.push_back(std::move(callback)); }
  /// Runs those that wait now. Any that they add wait for the next run.
  void run() {
    for (std::size_t left = waiting_.size(); left > 0; --left) {
      const std::function<void()> callback = std::move(waiting_.front());
      waiting_.pop_front();
      errors_->shield(callback);
    }
  }

 private:
  std::list<std::function<void()>> waiting_;
  FirstError* errors_;
};

struct Events {
  FirstError errors;  ///< It comes out at the end of the poll.
  CallbackQueue queue{errors};
  Listeners<const control::Joined&> joined{errors};
  Listeners<ClientState> state{errors};
  Listeners<MatchState> matchState{errors};
  Listeners<const SnapshotInfo&> snapshot{errors};
  Listeners<std::uint64_t, bool> tick{errors};
  Listeners<std::uint64_t, std::span<const Word>> input{errors};
  Listeners<> beforeNewSchema{errors};
  Listeners<transport::Time> polled{errors};
  Listeners<const std::shared_ptr<const ReceivedMessage>&> message{errors};
  Listeners<const std::string&, const std::string&> refused{errors};
};

}  // namespace matchwood::client_detail
