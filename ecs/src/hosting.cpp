#include <matchwood/ecs/hosting.hpp>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

Scene& hostedRoot(const Family& family) {
  if (family.root == nullptr) misuse({"This Trunk has outlived its root world"});
  return *family.root;
}

/// Runs the root's code on this thread, apart from the turns that read the root.
template <class F>
void runAsRoot(Family& family, std::string_view call, const FailureHandler& onFailure, F&& body) {
  Scene& root = hostedRoot(family);
  SceneGroup& group = *root.group;
  checkBetweenTicks(group, call);
  Errors unhandled;
  if (family.gate.enterRoot()) {
    attempt(unhandled, [&] {
      const ActivityScope activity{family.activity[0], root.packedName, root.time.tick, &root};
      applyRequirements(group);
      body(root, unhandled);
    });
    family.gate.leaveRoot();
  } else {
    const EcsError error{"The root could not run: the turn of a scene that reads it did not end in time"};
    reportFailure(onFailure, {*root.world, std::make_exception_ptr(error), "", root.time.tick}, unhandled);
  }
  if (group.hasMutationHooks && !family.gate.anyOpen()) {
    // Nobody is firing them, so those that have ended can go.
    group.mutationHooks.setShared(false);
    group.mutationHooks.setShared(true);
  }
  throwIfAny(std::move(unhandled));
}

void runHandedWork(Scene& root, const FailureHandler& onFailure, Errors& unhandled) {
  SceneGroup& group = *root.group;
  if (root.family->handOver.empty()) return;
  {
    const Setting draining{group.draining, true};
    root.family->handOver.drain([&](const HandOver::Parcel& parcel) {
      runJobs(group, *parcel.jobs, {&Scene::of(*parcel.sender), parcel.sender}, parcel.tick, onFailure,
              unhandled);
    });
  }
  settle(group);
}

}  // namespace
}  // namespace ecs_detail

using namespace ecs_detail;

Trunk::Trunk(World& root, std::chrono::nanoseconds patience, Unlocked unlocked, Crew& crew)
    : family_{Scene::of(root).group->family} {
  Scene& scene = Scene::of(root);
  checkUsable(scene, "Making a Trunk");
  if (!scene.isRoot) misuse({"A Trunk takes a root world, and ", label(scene), " is not one"});
  if (patience.count() < 0) misuse({"A Trunk's patience cannot be negative: zero waits for ever"});
  checkBetweenTicks(*scene.group, "Trunk's constructor");
  if (family_->hosted.exchange(true)) misuse({"The root world has a Trunk already"});
  family_->gate.setWaiting(std::min<std::chrono::nanoseconds>(patience, std::chrono::years{1}),
                           std::move(unlocked));
  family_->hostCrew = &crew;
  scene.group->mutationHooks.setShared(true);
}

Trunk::~Trunk() {
  family_->hosted = false;
  family_->hostCrew = nullptr;
  family_->gate.setWaiting({}, {});
  family_->handOver.drain([](const HandOver::Parcel&) {});
  if (family_->root != nullptr) family_->root->group->mutationHooks.setShared(false);
}

bool Trunk::hasWork() const {
  Scene& root = hostedRoot(*family_);
  return root.systems.hasWork() || !root.group->scenes.empty() || root.group->hasPending || hasHandedWork();
}

bool Trunk::hasHandedWork() const { return !family_->handOver.empty(); }
bool Trunk::blocked() const { return family_->gate.blocked(); }
bool Trunk::waiting() const { return family_->gate.rootIsParked(); }

void Trunk::tick(const FailureHandler& onFailure) {
  runAsRoot(*family_, "Trunk::tick", onFailure, [&](Scene& root, Errors& unhandled) {
    settle(*root.group);
    runTick(root, onFailure, unhandled);
    runHandedWork(root, onFailure, unhandled);
  });
}

void Trunk::runBarrier(const FailureHandler& onFailure) {
  runAsRoot(*family_, "Trunk::runBarrier", onFailure,
            [&](Scene& root, Errors& unhandled) { runHandedWork(root, onFailure, unhandled); });
}

Branch::Branch(Trunk& trunk, std::string_view name, const WorldOptions& options,
               Callback<void()> onDisposeAsked) {
  Scene& root = hostedRoot(*trunk.family_);
  if (name.empty()) misuse({"A Branch needs a name"});
  const Setting asHost{thisThread.task, nullptr};
  group_ = std::make_shared<BranchGroup>(root.group, std::move(onDisposeAsked));
  world_ = root.makeChild(name, options, group_);
}

Branch::~Branch() {
  try {
    const Turn turn{*this};
    dispose();
  } catch (...) {
    reportUnhandled(std::current_exception());
  }
  Family& family = *group_->family;
  const std::lock_guard lock{family.rootChildrenMutex};
  --family.hiddenBranches;
  if (family.root != nullptr) family.root->children.remove(Scene::of(*world_));
}

Branch::Turn::Turn(Branch& branch) : group_{branch.group_.get()} { group_->beginTurn(branch.world_); }
Branch::Turn::~Turn() { group_->endTurn(); }

void Branch::runTick(void (*body)(void*), void* target) { group_->tick(body, target); }
void Branch::runSystems() { group_->runSystems(); }
std::string Branch::failedSystem() const { return group_->failedSystem(); }
void Branch::dispose() { group_->dispose(); }
bool Branch::awaitsBarrier() const { return group_->awaitsBarrier(); }
bool Branch::hasWorkForRoot() const { return group_->hasWorkForRoot(); }
void Branch::abandon() { group_->abandon(); }
Activity Branch::activity() const noexcept { return group_->activity().read(); }

std::exception_ptr Branch::attempt(const std::function<void()>& work) {
  struct Waiting {
    const Scene* scene;
    std::size_t commands, events;
  };
  const auto forEachScene = [this](auto visit) {
    visit(*group_->top);
    for (Scene* scene : group_->scenes) visit(*scene);
  };
  std::vector<Waiting> before;
  forEachScene([&](Scene& scene) {
    const Waiting waiting{&scene, scene.commands.size(), Scene::queueOf(scene.events).size()};
    if (waiting.commands + waiting.events > 0) before.push_back(waiting);
  });
  try {
    work();
    return nullptr;
  } catch (...) {
    forEachScene([&](Scene& scene) {
      const auto found = std::ranges::find(before, &scene, &Waiting::scene);
      const Waiting kept = found != before.end() ? *found : Waiting{};
      Scene::queueOf(scene.commands).keepOldest(kept.commands);
      Scene::queueOf(scene.events).keepOldest(kept.events);
    });
    return std::current_exception();
  }
}

void Branch::reach() const {
  const Scene& scene = Scene::of(*world_);
  if (isPlainlyOwn(scene)) return;
  refuseInLoop(*scene.family, "A call on the scene's host");
  reachFromRoot(scene);
}

}  // namespace matchwood
