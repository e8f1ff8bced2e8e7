#include "listeners.hpp"

namespace matchwood {
namespace ecs_detail {

std::shared_ptr<Listener> ListenerList::add(Hook hook, const void* key) {
  auto listener = std::make_shared<Listener>();
  listener->hook = std::move(hook);
  listener->key = key;
  listener->list = this;
  listeners_.push_back(listener);
  return listener;
}

void ListenerList::remove(Listener& listener) noexcept {
  listener.active = false;
  hasEnded_ = true;
  if (pins_ == 0) sweep();
}

void ListenerList::clear() noexcept {
  if (empty()) return;
  for (const auto& listener : listeners_) listener->active = false;
  hasEnded_ = true;
  if (pins_ == 0) sweep();
}

void ListenerList::sweep() noexcept {
  // What a hook captured may end other subscriptions as it is destroyed, so that happens under a pin.
  ++pins_;
  while (hasEnded_.exchange(false)) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list may grow meanwhile
    for (std::size_t i = 0; i < listeners_.size(); ++i) {
      if (!listeners_[i]->active) listeners_[i]->hook = {};
    }
  }
  std::erase_if(listeners_, [](const auto& listener) { return !listener->active; });
  --pins_;
}

void SubscriptionGroup::add(Subscription subscription) {
  if (subscriptions_.size() == subscriptions_.capacity()) {
    std::erase_if(subscriptions_, [](const Subscription& each) { return !each.active(); });
  }
  subscriptions_.push_back(std::move(subscription));
}

void SubscriptionGroup::dispose() noexcept {
  for (const Subscription& each : std::exchange(subscriptions_, {})) each.dispose();
}

Hook worldHook(Callback<void(World&)> callback) {
  return [body = std::move(callback)](const void* world, void*) {
    body(*static_cast<World*>(const_cast<void*>(world)));
  };
}

}  // namespace ecs_detail

void Subscription::dispose() const noexcept {
  const auto listener = listener_.lock();
  if (listener && listener->active) listener->list->remove(*listener);
}

bool Subscription::active() const noexcept {
  const auto listener = listener_.lock();
  return listener && listener->active;
}

}  // namespace matchwood
