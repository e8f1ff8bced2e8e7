#include <matchwood/ecs/seal.hpp>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

void checkSeals(const Scene& from, const Scene& to) {
  for (const Scene* around = &to; around != nullptr; around = around->parent) {
    if (around->sealAdvice == nullptr) continue;
    const Scene* sender = &from;
    while (sender != nullptr && sender != around) sender = sender->parent;
    if (sender == nullptr)
      misuse({"sendTo from ", label(from), " into ", label(*around), ": ", around->sealAdvice});
  }
}

}  // namespace
}  // namespace ecs_detail

void seal(World& world, const char* advice) { ecs_detail::Scene::of(world).sealAdvice = advice; }

void Events::dispatch(ecs_detail::Scene& scene, const TypeKey& type, const void* event) {
  ecs_detail::Errors errors;
  scene.readers.notify(errors, event, &type);
  scene.observers.notify(errors, event, &type);
  ecs_detail::throwIfAny(std::move(errors));
}

void Events::checkRoom() const {
  constexpr std::size_t limit = 1'000'000;
  checkUsable(*scene_, "Sending an event");
  if (queue_.size() >= limit) {
    ecs_detail::misuse({label(*scene_), " has 1,000,000 undelivered events, which is the limit"});
  }
}

void Events::deliverIfIdle() {
  const bool idle = scene_->locks == 0 && scene_->busy == 0 && !scene_->systems.running;
  if (!idle || !isActive(*scene_)) return;
  try {
    flushNow(*scene_);
  } catch (...) {
    auto* failed = scene_->family->failedDeliveries;
    if (failed == nullptr) throw;
    failed->push_back({scene_->ref(), std::current_exception()});
  }
}

Events::Route Events::routeTo(World& target) {
  checkUsable(*scene_, "Sending an event");
  const ecs_detail::Scene& to = ecs_detail::Scene::of(target);
  if (to.family != scene_->family) {
    ecs_detail::misuse({"sendTo: ", label(to), " and ", label(*scene_), " do not share a root"});
  }
  ecs_detail::checkSeals(*scene_, to);
  return {to.uid(), scene_->family->ticking ? &barrierQueue(*scene_) : nullptr};
}

Events* Events::find(ecs_detail::Scene& scene, std::uint64_t uid) {
  const auto found = scene.family->byUid.find(uid);
  return found == scene.family->byUid.end() ? nullptr : &found->second->events;
}

void ecs_detail::checkUnread(const Scene& scene, std::size_t count, std::string_view what) {
  constexpr std::size_t limit = 1'000'000;
  if (count < limit) return;
  misuse({"A system of ", label(scene), " has 1,000,000 unread of ", what,
          ", which is the limit: let it run, or use an observer or a hook"});
}

Subscription ecs_detail::readEvents(Scene& scene, const TypeKey& type, Hook hook) {
  return Subscription{scene.readers.add(std::move(hook), &type)};
}

}  // namespace matchwood
