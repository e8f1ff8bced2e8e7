// Which scenes the calling thread may use. `thisThread.task` says whom it acts for:
//
//   nobody           anything goes: the caller drives the family from one thread
//   the root         any scene, though a branch only once its turn has ended
//   a plain scene    that scene alone, since its siblings may run in parallel
//   a branch's scene the scenes of that branch
//
// In a parallel loop it may only read, and only that loop's scene.
#pragma once

#include "branch_group.hpp"

namespace matchwood::ecs_detail {

/// The quick answer, for hot paths. When it is false, ask `isForeign`.
inline bool isPlainlyOwn(const Scene& scene) {
  return (thisThread.task == &scene || thisThread.task == nullptr) && thisThread.loop == nullptr;
}

/// Throws if this thread is in a parallel loop of that family.
void refuseInLoop(const Family& family, std::string_view call);

/// Whether this thread may not change the scene. For the root's code, this is also a `reach`.
bool isForeign(const Scene& scene);
/// Before a read that is not checked: the root's code waits for a branch's turn to end.
void reachFromRoot(const Scene& scene);
inline void reach(const Scene& scene) {
  if (!isPlainlyOwn(scene)) reachFromRoot(scene);
}
/// Before a change to the root that every branch sees.
void reachAllBranches(const Scene& root);
/// Before a read of the root or a plain scene: a branch's turn waits for the root to finish.
void readRoot(const Family& family);

/// The scene that this thread acts for, if it is of this family. Throws in a parallel loop.
Scene* taskIn(const Family& family);
/// The branch whose turn this thread is in, if it is of this family.
BranchGroup* turnIn(const Family& family);
/// Whether this thread is in the task of a plain scene of this family.
bool inPlainTask(const Family& family);
/// Null for the root and its plain scenes.
BranchGroup* branchOf(const Scene& scene);
/// Whether this is a branch that the root no longer lists or changes.
bool isHiddenBranch(const Scene& scene);

/// Throws if the scene is disposed or foreign.
void checkUsable(const Scene& scene, std::string_view call);
/// Throws in a plain scene's task.
void checkSerial(const Scene& scene, std::string_view call);
void checkBetweenTicks(const SceneGroup& group, std::string_view call);

}  // namespace matchwood::ecs_detail
