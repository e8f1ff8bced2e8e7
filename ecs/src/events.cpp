#include <matchwood/ecs/seal.hpp>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

/// The sealed world around `to` that `from` is outside of, if any. It reads the scenes of `to`'s group.
const Scene* sealBetween(const Scene& from, const Scene& to) {
  for (const Scene* around = &to; around != nullptr && !around->isRoot; around = around->parent) {
    if (around->sealAdvice == nullptr) continue;
    const Scene* sender = &from;
    while (sender != nullptr && sender != around) sender = sender->parent;
    if (sender == nullptr) return around;
  }
  return nullptr;
}

[[noreturn]] void throwSealed(const Scene& from, const Scene& into, const char* advice) {
  misuse({"sendTo from ", label(from), " into ", label(into), ": ", advice});
}

}  // namespace
}  // namespace ecs_detail

using namespace ecs_detail;

void seal(World& world, const char* advice) {
  Scene& scene = Scene::of(world);
  if (scene.isBranchTop) {
    branchOf(scene)->sealAdvice = advice;
  } else {
    scene.sealAdvice = advice;
  }
}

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
  const bool idle = !scene_->locked() && scene_->busy == 0 && !scene_->systems.running();
  if (!idle || !isActive(*scene_)) return;
  try {
    flushNow(*scene_);
  } catch (...) {
    auto* failed = scene_->group->failedDeliveries;
    if (failed == nullptr) throw;
    failed->push_back({scene_->ref(), std::current_exception()});
  }
}

SceneRef Events::addressOf(World& target) const {
  checkUsable(*scene_, "Sending an event");
  Scene& to = Scene::of(target);
  if (to.family != scene_->family) {
    misuse({"sendTo: ", label(to), " and ", label(*scene_), " do not share a root"});
  }
  if (to.group != scene_->group) {
    if (const BranchGroup* branch = branchOf(to)) throwSealed(*scene_, to, branch->sealAdvice);
    if (!to.isRoot) readRoot(*to.family);
  }
  if (const Scene* sealed = sealBetween(*scene_, to)) throwSealed(*scene_, *sealed, sealed->sealAdvice);
  return to.ref();
}

std::vector<SceneRef> Events::ancestors() const {
  checkUsable(*scene_, "Sending an event");
  std::vector<SceneRef> found;
  for (Scene* above = scene_->parent; above != nullptr; above = above->parent) found.push_back(above->ref());
  return found;
}

std::vector<SceneRef> Events::relatives() const {
  checkUsable(*scene_, "Sending an event");
  const SceneGroup& group = *scene_->group;
  std::vector<SceneRef> found{scene_->family->root->ref()};
  if (group.isBranch) found.push_back(group.top->ref());
  for (Scene* scene : group.scenes) {
    if (sealBetween(*scene_, *scene) == nullptr) found.push_back(scene->ref());
  }
  return found;
}

bool Events::isBeyondBranch(const SceneRef& to) const { return to.scene->group != scene_->group; }

void Events::postToEach(const std::vector<SceneRef>& receivers, const void* event, Poster poster) {
  const SceneRef keep = scene_->ref();
  Errors errors;
  for (const SceneRef& to : receivers) attempt(errors, [&] { poster(*this, to, event); });
  throwIfAny(std::move(errors));
}

JobQueue* Events::outboxFor(const SceneRef& to) {
  BranchGroup* branch = turnIn(*to.scene->family);
  if (branch != nullptr && branch != to.scene->group.get()) return &branch->outbox();
  return barrierQueue(*to.scene->family);
}

Events* Events::unlessDisposed(const SceneRef& to) {
  reach(*to.scene);
  return to.scene->disposed() ? nullptr : &to.scene->events;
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
