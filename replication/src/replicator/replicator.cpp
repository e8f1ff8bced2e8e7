// The server's side of replication, stage by stage. Start at `Replicator::capture`.
//
//   once for the match   Capture          quantizes the scene                      capture.cpp
//                        SharedViews      pages for everyone, and for each team    views.cpp
//   for each ClientView  PrivateView      pages for this client alone              private_view.cpp
//                        SnapshotWriter   packs what the client lacks              snapshot_writer.cpp
//                        LayerCoder       codes each page, through the PageCache   ../pages/page_coding.cpp
//                        ValueStreams     sends what is too large for a page       value_streams.cpp
//
// A large match runs the capture and its clients' stages on several threads. What clients share is then
// either only read, or behind a lock and the same whoever comes first, so the bytes are as they would be on
// one.
#include "matchwood/replication/replicator.hpp"

#include <stdexcept>

#include "matchwood/ecs/crew.hpp"
#include "matchwood/replication/game_types.hpp"
#include "replicator/client_view.hpp"

namespace matchwood::replication {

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

}  // namespace matchwood::replication

namespace matchwood {

using replication::ClientView;

struct Replicator::State : replication::MatchStages {
  State(World& scene, const TypeRegistry& declared)
      : MatchStages(
            scene, declared, [this] { reset(); }, [this](Entity entity) { beforeDespawn(entity); }),
        world(scene),
        types(declared) {}

  void reset() {
    ++resets;
    for (const auto& client : clients) client->restart();
    views.clear();
    named.clear();
  }

  void beforeDespawn(Entity entity) {
    const replication::NamedEntities::Dead* dead = named.beforeDespawn(entity);
    if (!dead || !views.hasRules()) return;
    withRules([&] {
      for (const auto& client : clients) client->askRules(dead->copy.entity);
    });
  }

  /// Every few seconds, gives back what a peak took.
  void trimIfDue() {
    const replication::CaptureTime& last = capture.time();
    if (static_cast<double>(last.tick - trimmedAt) * last.secondsPerTick < secondsBetweenTrims) return;
    trimmedAt = last.tick;
    const std::vector<replication::Place> newPlaces = capture.trim();
    views.trim(newPlaces);
    for (const auto& client : clients) client->trim(newPlaces);
    store.trim();
    named.trim();
    for (const auto& scratch : spares.idle()) scratch->trim();
    trimLists(route);
  }

  /// The part of a capture that asks the game's rules, which only the calling thread may do.
  void updateViews() {
    withRules([this] {
      const bool awaitsClients = views.awaitsClients();
      for (const auto& client : clients) client->beforeSharedViews(awaitsClients);
      views.update(*crew);
      planRoute();
      const std::size_t runLength = isShared && !views.hasRules() ? clientsInRun : route.size();
      forEachRun(*crew, route.size(), runLength,
                 [this](std::size_t first, std::size_t end) { followRoute(first, end); });
    });
  }

  /// Puts neighbours one after the other, so that each finds most of its entities in the cache.
  void planRoute() {
    route.clear();
    for (std::size_t index = 0; index < clients.size(); ++index) {
      const std::optional<replication::Place> focus = clients[index]->focus();
      route.push_back({focus ? views.grid()->rankOf(views.grid()->positionOf(*focus)) : 0, index, focus});
    }
    if (views.grid()) std::ranges::sort(route);
  }

  void followRoute(std::size_t first, std::size_t end) {
    std::unique_ptr<replication::PrivateView::Scratch> scratch = spares.take();
    const auto at = [&](std::size_t stop) -> ClientView& { return *clients[route[stop].client]; };
    for (std::size_t stop = first; stop < end; ++stop) {
      for (std::size_t ahead = 1; isShared && ahead <= viewersAhead && stop + ahead < end; ++ahead)
        expectViewer(at(stop + ahead), ahead);
      at(stop).afterSharedViews(route[stop].focus, *scratch);
    }
    spares.giveBack(std::move(scratch));
  }

  [[nodiscard]] replication::SentTotals totals() const {
    replication::SentTotals all = ofDeparted;
    store.cache.addTo(all);
    for (const auto& client : clients) client->addTo(all);
    return all;
  }

  template <class Work>
  void withRules(Work work) {
    updatingViews = true;
    try {
      work();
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

  void checkRoomForRule(const char* call) const {
    constexpr std::size_t maxRules = 4096;
    refuseInRule(call);
    if (views.ruleCount() < maxRules) return;
    throw std::length_error(std::string{call} +
                            " adds a rule, and the match has 4,096. Remove the old ones with removeRule");
  }

  struct Stop {
    std::uint64_t rank;
    std::size_t client;
    std::optional<replication::Place> focus;
    auto operator<=>(const Stop&) const = default;
  };
  static constexpr std::size_t clientsInRun = 32;

  World& world;
  const TypeRegistry& types;
  Crew* crew = &Crew::alone();
  std::vector<std::unique_ptr<ClientView>> clients;
  std::vector<Stop> route;
  Spares<replication::PrivateView::Scratch> spares;
  replication::SentTotals ofDeparted;
  std::uint64_t resets = 0;
  std::uint64_t trimmedAt = 0;
  bool updatingViews = false;
};

Replicator::Replicator(World& world, const GameTypes& types)
    : state_(std::make_unique<State>(world, types.registry())) {}
Replicator::~Replicator() = default;

void Replicator::capture(std::uint64_t tick, const std::function<void()>& between) {
  state_->refuseInRule("capture");
  state_->trimIfDue();
  state_->capture.refresh(tick, *state_->crew);
  state_->isShared = state_->clients.size() >= 2 * State::clientsInRun;
  if (state_->isShared)
    state_->capture.eachComponentInUse([this](std::uint32_t used) { state_->layout.prepare(used); });
  state_->named.afterCapture();
  state_->store.cache.startCapture(tick);
  state_->updates.clear();
  if (between) between();
  if (!state_->views.hasRules()) return state_->updateViews();
  replication::withStructureLocked(state_->world, [this] { state_->updateViews(); });
}

void Replicator::explainNext(const Viewer& viewer) { state_->views.refusals().watchNext(viewer); }
void Replicator::shareWork(Crew& crew) { state_->crew = &crew; }
bool Replicator::isLarge() const { return state_->isShared; }

Viewer& Replicator::addViewer(const ViewerOptions& options) {
  state_->refuseInRule("addViewer");
  return *state_->clients.emplace_back(std::make_unique<ClientView>(*state_, options));
}

void Replicator::removeViewer(Viewer& viewer) {
  state_->refuseInRule("removeViewer");
  static_cast<ClientView&>(viewer).addTo(state_->ofDeparted);
  std::erase_if(state_->clients, [&](const auto& client) { return client.get() == &viewer; });
}

void Replicator::setInterest(const std::type_info& position, const Interest& interest) {
  state_->refuseInRule("setInterest");
  state_->views.setInterest(state_->types.componentOf(position, "setInterest()"), interest);
}

void Replicator::addRule(std::function<bool(const Viewer&, Entity)> rule, RuleId id) {
  state_->checkRoomForRule("setRule");
  state_->views.addRule(id, std::move(rule));
}

void Replicator::addTeamRule(std::function<bool(TeamId, Entity)> rule, RuleId id) {
  state_->checkRoomForRule("setTeamRule");
  state_->views.addTeamRule(id, std::move(rule));
}

void Replicator::removeRule(RuleId id) {
  state_->refuseInRule("removeRule");
  state_->views.removeRule(id);
}

void Replicator::onRepair(std::function<void(const FieldInfo&, Repair)> handler) {
  state_->capture.onRepair(std::move(handler));
}

NetId Replicator::givenId(Entity entity) const {
  const replication::Capture& capture = state_->capture;
  return capture.wasCaptured(entity) ? capture[capture.placeOfIndex(entity.index())].id : NetId::None;
}

Entity Replicator::entity(NetId id) const {
  const replication::CapturedEntity* captured = state_->capture.find(id);
  return captured ? captured->entity : Entity{};
}

void MemoryList::addSnapshots(const Replicator& replicator, std::size_t maxViewers) {
  const Replicator::State& state = *replicator.state_;
  add(&state);
  addLists(state.clients);
  state.capture.listMemory(*this);
  addLists(state.route);
  state.views.listMemory(*this);
  state.store.cache.listMemory(*this);
  state.store.builder.listMemory(*this);
  for (const auto& client : std::span{state.clients}.first(std::min(state.clients.size(), maxViewers)))
    client->listSnapshotMemory(*this);
}

void expectViewer(const Viewer& viewer, std::size_t othersBefore) {
  const auto& view = static_cast<const ClientView&>(viewer);
  if (othersBefore == 1) return view.footprint().prefetch();
  othersBefore == 2 ? view.footprint().prefetchList() : prefetchAll(std::span{&view, 1});
}

void MemoryList::addAcks(const Viewer& viewer) {
  static_cast<const replication::ClientView&>(viewer).listAckMemory(*this);
}

void Replicator::forgetNamed() { state_->named.afterCapture(); }
void Replicator::takeIds(GivenIds& given, bool all) { state_->capture.takeIds(given, all); }
void Replicator::restoreIds(const GivenIds& given) { state_->capture.restoreIds(given); }

NetId Replicator::netId(Entity entity) { return state_->capture.netId(entity); }
EntityRefs& Replicator::messageRefs(bool alsoAfterDeath) {
  if (alsoAfterDeath) state_->named.keepUncaptured();
  return state_->named;
}
std::uint64_t Replicator::resets() const { return state_->resets; }
ReplicationStats Replicator::stats() const { return state_->totals().stats; }

std::vector<std::uint64_t> Replicator::bytesByComponent() const {
  const replication::SentTotals totals = state_->totals();
  std::vector<std::uint64_t> bytes(state_->types.components().size());
  for (const auto& [component, cost] : totals.costs) bytes[component] = cost / (8 * replication::costOfBit);
  return bytes;
}

}  // namespace matchwood
