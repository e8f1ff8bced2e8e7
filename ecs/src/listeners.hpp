// A list of hooks that can be changed by the hooks themselves.
#pragma once

#include <matchwood/ecs/hooks.hpp>

#include "errors.hpp"

namespace matchwood::ecs_detail {

class ListenerList;

struct Listener {
  Hook hook;
  const void* key = nullptr;  // the component or event type, where the list holds several
  bool includeTeardown = true;
  bool ofHost = false;
  std::atomic<bool> active{true};
  ListenerList* list = nullptr;
};

class ListenerList {
 public:
  ListenerList() = default;
  ListenerList(const ListenerList&) = delete;
  ListenerList& operator=(const ListenerList&) = delete;
  ~ListenerList() { clear(); }

  [[nodiscard]] bool empty() const { return listeners_.empty(); }
  [[nodiscard]] std::span<const std::shared_ptr<Listener>> all() const { return listeners_; }
  std::shared_ptr<Listener> add(Hook hook, const void* key = nullptr);
  void remove(Listener& listener) noexcept;
  void clear() noexcept;

  /// While pinned, an ended listener is only marked, since it may be the one running.
  void pin() { ++pins_; }
  void unpin() noexcept {
    if (--pins_ == 0 && hasEnded_.load(std::memory_order_relaxed)) sweep();
  }

  /// Calls `call(listener)` for each that was subscribed when this began, gathering what they throw.
  template <class F>
  void dispatch(Errors& errors, F&& call) {
    if (empty()) return;
    pin();
    dispatchPinned(errors, call);
    unpin();
  }

  /// For a list that is pinned already. It writes nothing, so several threads can do this at once.
  template <class F>
  void dispatchPinned(Errors& errors, F&& call) const {
    for (std::size_t i = 0, count = listeners_.size(); i < count; ++i) {
      const Listener& listener = *listeners_[i];
      if (listener.active.load(std::memory_order_relaxed)) attempt(errors, [&] { call(listener); });
    }
  }

  /// Passes an event to the listeners of one key.
  void notify(Errors& errors, const void* event, const void* key = nullptr) {
    dispatch(errors, [&](const Listener& listener) {
      if (listener.key == key) listener.hook(event, nullptr);
    });
  }

 private:
  void sweep() noexcept;

  std::vector<std::shared_ptr<Listener>> listeners_;
  std::uint32_t pins_ = 0;
  std::atomic<bool> hasEnded_{false};
};

/// Subscriptions that end together.
class SubscriptionGroup {
 public:
  void add(Subscription subscription);
  void dispose() noexcept;

 private:
  std::vector<Subscription> subscriptions_;
};

/// A hook whose event is a World.
Hook worldHook(Callback<void(World&)> callback);

}  // namespace matchwood::ecs_detail
