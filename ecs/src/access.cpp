#include "scene.hpp"

namespace matchwood::ecs_detail {

void refuseInLoop(const Family& family, std::string_view call) {
  if (thisThread.loop == nullptr || thisThread.loop->family != &family) return;
  misuse({call, " inside parallelEach on ", label(*thisThread.loop),
          ", which runs on several threads. Use its Batch, or make the call before the loop"});
}

Scene* taskIn(const Family& family) {
  refuseInLoop(family, "A call that reaches beyond the scene's entities");
  Scene* task = thisThread.task;
  return task != nullptr && task->family == &family ? task : nullptr;
}

BranchGroup* branchOf(const Scene& scene) {
  return scene.group->isBranch ? static_cast<BranchGroup*>(scene.group.get()) : nullptr;
}

BranchGroup* turnIn(const Family& family) {
  const Scene* task = taskIn(family);
  return task != nullptr ? branchOf(*task) : nullptr;
}

bool inPlainTask(const Family& family) {
  const Scene* task = taskIn(family);
  return task != nullptr && !task->isRoot && !task->group->isBranch;
}

bool isHiddenBranch(const Scene& scene) { return scene.isBranchTop && branchOf(scene)->hidden(); }

bool isForeign(const Scene& scene) {
  const Scene* task = taskIn(*scene.family);
  if (task == nullptr || task == &scene) return false;
  if (!task->isRoot) return !task->group->isBranch || task->group != scene.group;
  reachFromRoot(scene);
  return false;
}

void reachFromRoot(const Scene& scene) {
  if (thisThread.loop == &scene) return;
  const Scene* task = taskIn(*scene.family);
  if (task == nullptr || task->group->isBranch) return;
  if (BranchGroup* branch = branchOf(scene)) branch->touch(scene);
}

void reachAllBranches(const Scene& root) {
  Family& family = *root.family;
  if (!root.isRoot || !family.hosted) return;
  if (taskIn(family) != nullptr) family.gate.noteTouch();
  if (!family.gate.awaitEnd(nullptr)) {
    misuse({"The root cannot make a change that every scene sees: a scene's turn did not end in time"});
  }
}

void readRoot(const Family& family) {
  if (BranchGroup* branch = turnIn(family)) branch->readRoot();
}

void checkUsable(const Scene& scene, std::string_view call) {
  refuseInLoop(*scene.family, call);
  if (!isPlainlyOwn(scene) && isForeign(scene)) {
    misuse({call, " on ", label(scene), " from the task of ", label(*thisThread.task),
            ". Scenes run in parallel: use atBarrier or sendTo"});
  }
  if (scene.disposed()) misuse({call, " on ", label(scene), ", which is disposed"});
}

void checkSerial(const Scene& scene, std::string_view call) {
  if (inPlainTask(*scene.family)) {
    misuse({call, " from the task of ", label(*thisThread.task), ". Scenes run in parallel: use atBarrier"});
  }
}

void checkBetweenTicks(const SceneGroup& group, std::string_view call) {
  if (group.ticking || group.draining || group.transitioning) {
    misuse({call, " was called during a tick or a transition: call it between ticks"});
  }
}

}  // namespace matchwood::ecs_detail
