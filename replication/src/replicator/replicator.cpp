#include "matchwood/replication/replicator.hpp"

#include <stdexcept>

#include "replicator/reader.hpp"

namespace matchwood {

using replication::Reader;

namespace {

/// Runs `work` inside a query's loop, where the ECS refuses structural changes and holds transitions back.
template <class Work>
void withStructureLocked(World& world, Work work) {
  bool done = false;
  world.query<>().chunks([&](std::span<const Entity> /*entities*/) {
    if (!std::exchange(done, true)) work();
  });
  if (!done) work();
}

}  // namespace

struct Replicator::State {
  State(World& scene, const TypeRegistry& declared)
      : world(scene), types(declared), shared(scene, declared, [this] { reset(); }) {
    shared.now.secondsPerTick = world.fixedTimestepMs() / 1000;
    shared.allLeft = shared.pool.take();
    shared.allLeft.pooled()->left = replication::allSlots;
  }

  void reset() {
    ++resets;
    for (const auto& reader : readers) reader->restart();
    shared.audiences.clear();
  }

  /// The part of a capture that asks the game's rules.
  void updateViews() {
    updatingViews = true;
    try {
      for (const auto& reader : readers) reader->beforeCapture();
      shared.audiences.update();
      for (const auto& reader : readers) reader->afterCapture();
    } catch (...) {
      updatingViews = false;
      throw;
    }
    updatingViews = false;
  }

  void refuseInRule(const char* call) const {
    if (updatingViews) {
      throw std::logic_error(std::string{call} +
                             " was called from a rule of visibility, which must change nothing");
    }
  }

  World& world;
  const TypeRegistry& types;
  replication::Shared shared;
  std::vector<std::unique_ptr<Reader>> readers;
  std::uint64_t resets = 0;
  bool hasCaptured = false;
  bool updatingViews = false;
};

Replicator::Replicator(World& world, const GameTypes& types)
    : state_(std::make_unique<State>(world, types.registry())) {}
Replicator::~Replicator() = default;

void Replicator::capture(std::uint64_t tick) {
  // A long gap earns no more than this, so that no burst follows it.
  constexpr double longestInterval = 0.25;
  state_->refuseInRule("capture");
  replication::Shared& shared = state_->shared;
  const bool isFirst = !std::exchange(state_->hasCaptured, true);
  if (!isFirst && tick <= shared.now.tick) {
    throw std::invalid_argument("capture(" + std::to_string(tick) + ") must come after tick " +
                                std::to_string(shared.now.tick));
  }
  const auto ticks = static_cast<double>(isFirst ? 2 : tick - shared.now.tick);
  shared.now.secondsSinceLast = std::min(ticks * shared.now.secondsPerTick, longestInterval);
  shared.now.tick = shared.bindery.tick = tick;

  shared.cache.startCapture();
  shared.capture.refresh();
  if (!shared.audiences.rule && !shared.audiences.teamRule) return state_->updateViews();
  withStructureLocked(state_->world, [this] { state_->updateViews(); });
}

Viewer& Replicator::addViewer(const ViewerOptions& options) {
  state_->refuseInRule("addViewer");
  return *state_->readers.emplace_back(std::make_unique<Reader>(state_->shared, options));
}

void Replicator::removeViewer(Viewer& viewer) {
  state_->refuseInRule("removeViewer");
  std::erase_if(state_->readers, [&](const auto& reader) { return reader.get() == &viewer; });
}

void Replicator::setInterest(const std::type_info& position, const Interest& interest) {
  state_->refuseInRule("setInterest");
  const std::size_t component = state_->types.componentOf(position, "setInterest()");
  state_->shared.audiences.grid.emplace(
      replication::InterestGrid{state_->shared.capture, component, interest});
}

void Replicator::setRule(std::function<bool(const Viewer&, Entity)> rule) {
  state_->refuseInRule("setRule");
  state_->shared.audiences.rule = std::move(rule);
}

void Replicator::setTeamRule(std::function<bool(TeamId, Entity)> rule) {
  state_->refuseInRule("setTeamRule");
  state_->shared.audiences.teamRule = std::move(rule);
}

void Replicator::onRepair(std::function<void(const FieldInfo&, Repair)> handler) {
  state_->shared.capture.context.onRepair = std::move(handler);
}

Entity Replicator::entity(NetId id) const {
  const replication::Captured* captured = state_->shared.capture.find(id);
  return captured ? captured->entity : Entity{};
}

void Replicator::listMemory(std::vector<std::span<const std::byte>>& out, std::size_t maxViewers) const {
  const replication::Shared& shared = state_->shared;
  out.push_back(std::as_bytes(std::span{state_.get(), 1}));
  out.push_back(std::as_bytes(std::span{state_->readers}));
  shared.capture.listMemory(out);
  shared.audiences.everyone().listMemory(out);
  shared.cache.listMemory(out);
  shared.pool.listMemory(out);
  for (const auto& reader : std::span{state_->readers}.first(std::min(state_->readers.size(), maxViewers)))
    reader->listSnapshotMemory(out);
}

NetId Replicator::netId(Entity entity) { return state_->shared.capture.netId(entity); }
EntityRefs& Replicator::refs() { return state_->shared.capture; }
std::uint64_t Replicator::resets() const { return state_->resets; }
const ReplicationStats& Replicator::stats() const { return state_->shared.cache.stats; }
std::vector<std::uint64_t> Replicator::bytesByComponent() const {
  return state_->shared.cache.bytesByComponent();
}

}  // namespace matchwood
