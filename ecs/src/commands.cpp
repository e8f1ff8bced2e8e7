// Queued commands, and the points at which they and a scene's events are applied.
#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t roundLimit = 10'000;

/// Runs the jobs that are in the queue now, but not those that they add.
void runRound(Scene& scene, JobQueue& queue, Errors& errors) {
  for (std::size_t count = queue.size(); count > 0 && !queue.empty(); --count) {
    attempt(errors, [&] { queue.runNext(*scene.world); });
  }
}

}  // namespace

void flushNow(Scene& scene) {
  if (scene.flushing) return;
  const Busy busy{scene};
  const Setting flushing{scene.flushing, true};
  JobQueue& commands = Scene::queueOf(scene.commands);
  JobQueue& events = Scene::queueOf(scene.events);
  const bool listening = isActive(scene) || scene.group->starting == &scene;
  Errors errors;
  for (std::size_t round = 0; !commands.empty() || (listening && !events.empty()); ++round) {
    if (round == roundLimit) {
      commands.clear();
      events.clear();
      attempt(errors, [&] {
        misuse({"Events and commands of ", label(scene),
                " caused one another 10,000 times over, so the rest were dropped"});
      });
    }
    runRound(scene, commands, errors);
    if (listening) runRound(scene, events, errors);
  }
  throwIfAny(std::move(errors));
}

JobQueue* barrierQueue(const Family& family) {
  Scene* task = taskIn(family);
  Scene* sender = task == nullptr ? family.root : task->group->isBranch ? task->group->top : task;
  if (sender == nullptr || !sender->group->ticking) return nullptr;
  if (sender->outbox.empty()) sender->transitions.markPending();
  return &sender->outbox;
}

}  // namespace ecs_detail

Commands::Reservation::Reservation(ecs_detail::Scene& owner) : scene{&owner} {
  checkUsable(owner, "commands.spawn");
  owner.prepareSlot();
  entity = owner.takeSlot();
}

Commands::Reservation::~Reservation() {
  if (scene != nullptr && scene->slotOf(entity) != nullptr && !scene->alive(entity)) {
    scene->freeSlot(entity.index());
  }
}

void Commands::check(Entity entity) const {
  checkUsable(*scene_, "A command");
  if (entity && entity.registryId() != scene_->uid()) scene_->throwNotAlive(entity, "A command");
}

void Commands::despawn(Entity entity) {
  check(entity);
  queue_.push([entity](Entities& entities) { entities.despawn(entity); });
}

void Commands::despawn(Uid uid) {
  run([uid](Entities& entities) { entities.despawn(entities.findByUid(uid)); });
}

void Commands::removeComponent(Entity entity, const ComponentType& type) {
  check(entity);
  queue_.push([entity, &type](Entities& entities) {
    if (entities.alive(entity)) entities.removeComponent(entity, type);
  });
}

void Commands::setParent(Entity child, Entity parent) {
  check(child);
  check(parent);
  queue_.push([child, parent](Entities& entities) {
    if (parent && !entities.alive(parent)) {
      entities.despawn(child);
    } else if (entities.alive(child)) {
      entities.setParent(child, parent);
    }
  });
}

void World::flush() {
  checkStructural(*scene_, "flush");
  ecs_detail::flush(*scene_);
}

void World::atBarrier(Callback<void()> work) {
  if (ecs_detail::BranchGroup* branch = turnIn(*scene_->family))
    return branch->queueBarrierWork(std::move(work));
  ecs_detail::JobQueue* queue = barrierQueue(*scene_->family);
  if (queue == nullptr) return work();
  queue->push([body = std::move(work)](World&) { body(); });
}

}  // namespace matchwood
