// The server's side of replication, stage by stage. Start at `Replicator::capture`.
//
//   once for the match   Capture          quantizes the scene                      capture.cpp
//                        SharedViews      pages for everyone, and for each team    views.cpp
//   for each ClientView  PrivateView      pages for this client alone              views.cpp
//                        SnapshotWriter   packs what the client lacks              snapshot_writer.cpp
//                        LayerCoder       codes each page, through the PageCache   ../pages/page_coding.cpp
//                        ValueStreams     sends what is too large for a page       value_streams.cpp
#include "matchwood/replication/replicator.hpp"

#include <stdexcept>

#include "matchwood/replication/game_types.hpp"
#include "replicator/named_sight.hpp"
#include "replicator/snapshot_writer.hpp"

namespace matchwood::replication {

/// The stages that run once for a match, and serve all of its clients.
struct MatchStages {
  MatchStages(World& world, const TypeRegistry& types, std::function<void()> onReset,
              std::function<void(Entity)> onDespawn)
      : capture(world, types, std::move(onReset), std::move(onDespawn)), cache(types.components()) {}

  Capture capture;
  NamedEntities named{capture};
  PageBuilder builder{capture};
  SharedViews views{capture, builder};
  PrivateView::Scratch scratch;
  PageCache cache;
  UpdateCache updates;
};

/// One client's `Viewer`: it follows the page sets that the client sees, and hands their pages to its writer.
class ClientView final : public Viewer, Sight {
 public:
  ClientView(MatchStages& match, const ViewerOptions& options)
      : epoch_(options.epoch),
        match_(match),
        recipient_{options.player, options.team},
        nextTeam_(options.team),
        teamPages_(&match.views.join(options.team)),
        writer_(match.builder, match.cache, match.updates),
        named_(match.capture, match.named, match.views, *this, *this, recipient_) {}
  ~ClientView() { match_.views.leave(recipient_.team); }
  ClientView(const ClientView&) = delete;
  ClientView& operator=(const ClientView&) = delete;

  /// Says how far this client has acknowledged each page, and changes team.
  void beforeSharedViews() {
    applyAcks();
    // A client that is sent nothing confirms nothing, and would hold slots for ever too.
    capturesUnsent_ = hasView_ ? capturesUnsent_ + 1 : 0;
    if (writer_.isStalled() || capturesUnsent_ > sendsBeforeStalled) restart();
    if (nextTeam_ != recipient_.team) changeTeam();
    // Only reserved slots and moves between rings wait on this.
    writer_.reportConfirmed(match_.views.variesByViewer());
  }

  [[nodiscard]] std::optional<Place> focus() const {
    return match_.views.grid() ? match_.views.focusOf(recipient_.player, chosenFocus_) : std::nullopt;
  }

  /// Works out the rest of the view, and each page's frames.
  void afterSharedViews(std::optional<Place> focus) {
    if (!private_ && match_.views.needsPrivateViews())
      private_ = std::make_unique<PrivateView>(match_.builder, match_.scratch);
    if (private_) private_->update(*this, focus, match_.views, writer_.budget().isTight());
    named_.afterCapture(focus);
    if (away_) return;
    writer_.follow(match_.views.everyone(), followed_.everyone, sharedWeight);
    writer_.follow(*teamPages_, followed_.team, sharedWeight);
    if (private_) {
      for (std::size_t ring = 0; ring < PrivateView::rings; ++ring)
        writer_.follow(private_->pages(ring), followed_.rings[ring], ringWeights[ring]);
    }
    writer_.takeFrames(recipient_, *this);
    hasView_ = true;
  }

  /// After the shared views have been trimmed, and before the builder is.
  void trim(std::span<const Place> newPlaces) {
    followed_.everyone = std::min(followed_.everyone, match_.views.everyone().size());
    followed_.team = std::min(followed_.team, teamPages_->size());
    if (private_) {
      private_->trim(newPlaces);
      for (std::size_t ring = 0; ring < PrivateView::rings; ++ring)
        followed_.rings[ring] = std::min(followed_.rings[ring], private_->pages(ring).size());
    }
    writer_.trim();
  }

  void prepare(const LinkReport& link) override {
    applyAcks();
    if (std::exchange(hasView_, false)) writer_.prepare(link);
  }
  void prepareAll() override {
    applyAcks();
    if (std::exchange(hasView_, false)) writer_.prepareAll();
  }
  [[nodiscard]] bool hasSnapshot() const override { return writer_.hasSnapshot(); }
  Snapshot writeSnapshot(std::uint64_t sequence) override { return writer_.write(sequence); }
  void acknowledge(std::uint64_t sequence) override {
    if (waitingAckCount_ == waitingAcks_.size()) applyAcks();
    waitingAcks_[waitingAckCount_++] = sequence;
  }

  [[nodiscard]] std::uint64_t epoch() const override { return epoch_; }
  void restart() override {
    forgetClient();
    private_.reset();
  }
  void setAway(bool away) override {
    forgetClient();
    writer_.budget().restart();
    away_ = away;
  }

  [[nodiscard]] PlayerId player() const override { return recipient_.player; }
  [[nodiscard]] TeamId team() const override { return nextTeam_; }
  void setTeam(TeamId team) override { nextTeam_ = team; }
  void setPredicting(bool predicting) override { recipient_.predicting = predicting; }
  void setFocus(Entity entity) override { chosenFocus_ = entity; }

  void askRules(const CapturedEntity& dying) { named_.askRules(dying); }
  [[nodiscard]] NetId idFor(EntitySerial named) const override { return named_.idFor(named); }
  void appendCopy(EntitySerial named, std::vector<std::uint8_t>& out) const override {
    named_.appendCopy(named, out);
  }

  void setBudget(std::size_t bytesPerSecond) override { writer_.budget().setLimit(bytesPerSecond); }
  [[nodiscard]] std::size_t sendRate() const override {
    return static_cast<std::size_t>(writer_.budget().rate());
  }
  void charge(std::size_t bytes) override { writer_.budget().spend(bytes); }

  NetId idOf(const void* handle) override {
    return idFor(match_.capture.serialOf(*static_cast<const Entity*>(handle)));
  }
  void handleOf(NetId id, void* handle) const override {
    const CapturedEntity* entity = match_.capture.find(id);
    *static_cast<Entity*>(handle) = entity && sees(*entity) ? entity->entity : Entity{};
  }
  [[nodiscard]] bool knows(NetId id) const override {
    const CapturedEntity* entity = match_.capture.find(id);
    return entity && sees(*entity);
  }

  void listAckMemory(MemoryList& out) const { out.addBetween(this, waitingAcks_.data() + 1); }
  void listSnapshotMemory(MemoryList& out) const {
    out.add(this);
    writer_.listMemory(out);
  }

 private:
  /// How many pages of each set the writer follows.
  struct Followed {
    std::size_t everyone = 0;
    std::size_t team = 0;
    std::array<std::size_t, PrivateView::rings> rings{};
  };

  /// How much priority a page gains with each snapshot that it waits.
  static constexpr float sharedWeight = 3;
  static constexpr std::array<float, PrivateView::rings> ringWeights{9, 3, 1};

  void applyAcks() {
    for (const std::uint64_t sequence : std::span{waitingAcks_}.first(std::exchange(waitingAckCount_, 0)))
      writer_.acknowledge(sequence);
  }

  void forgetClient() {
    ++epoch_;
    hasView_ = false;
    capturesUnsent_ = 0;
    waitingAckCount_ = 0;
    writer_.clear();
    followed_ = {};
  }

  [[nodiscard]] bool sees(const CapturedEntity& entity) const override {
    return match_.views.everyone().lists(entity) || teamPages_->lists(entity) ||
           (private_ && private_->lists(entity));
  }

  void changeTeam() {
    for (std::size_t index = 0; index < followed_.team; ++index) writer_.unfollow((*teamPages_)[index]);
    followed_.team = 0;
    teamPages_ = &match_.views.join(nextTeam_);
    match_.views.leave(std::exchange(recipient_.team, nextTeam_));
  }

  std::uint64_t epoch_;
  // Acks wait for the next snapshot, which brings the histories into the cache anyway.
  std::size_t waitingAckCount_ = 0;
  std::array<std::uint64_t, 4> waitingAcks_{};

  MatchStages& match_;
  Recipient recipient_;
  TeamId nextTeam_;       // takes effect at the next capture
  bool hasView_ = false;  // whether the writer holds a capture that has not been prepared yet
  bool away_ = false;
  std::uint32_t capturesUnsent_ = 0;
  Entity chosenFocus_;
  const PageSet* teamPages_;
  Followed followed_;
  SnapshotWriter writer_;
  std::unique_ptr<PrivateView> private_;  // made when the match first needs it
  NamedSight named_;
};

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
    builder.trim();
    cache.trim();
    named.trim();
    scratch.trim();
    trimLists(route);
  }

  /// The part of a capture that asks the game's rules.
  void updateViews() {
    withRules([this] {
      for (const auto& client : clients) client->beforeSharedViews();
      views.update();
      if (views.grid()) return followRoute();
      for (const auto& client : clients) client->afterSharedViews({});
    });
  }

  /// Takes neighbours one after the other, so that each finds most of its entities in the cache.
  void followRoute() {
    const replication::InterestGrid& grid = *views.grid();
    route.clear();
    for (std::size_t index = 0; index < clients.size(); ++index) {
      const std::optional<replication::Place> focus = clients[index]->focus();
      route.emplace_back(focus ? grid.rankOf(grid.positionOf(*focus)) : 0, index, focus);
    }
    std::ranges::sort(route);
    for (const auto& [rank, index, focus] : route) clients[index]->afterSharedViews(focus);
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

  World& world;
  const TypeRegistry& types;
  std::vector<std::unique_ptr<ClientView>> clients;
  std::vector<std::tuple<std::uint64_t, std::size_t, std::optional<replication::Place>>> route;
  std::uint64_t resets = 0;
  std::uint64_t trimmedAt = 0;
  bool updatingViews = false;
};

Replicator::Replicator(World& world, const GameTypes& types)
    : state_(std::make_unique<State>(world, types.registry())) {}
Replicator::~Replicator() = default;

void Replicator::capture(std::uint64_t tick) {
  state_->refuseInRule("capture");
  state_->trimIfDue();
  state_->capture.refresh(tick);
  state_->named.afterCapture();
  state_->cache.startCapture(tick);
  state_->updates.clear();
  if (!state_->views.hasRules()) return state_->updateViews();
  replication::withStructureLocked(state_->world, [this] { state_->updateViews(); });
}

Viewer& Replicator::addViewer(const ViewerOptions& options) {
  state_->refuseInRule("addViewer");
  return *state_->clients.emplace_back(std::make_unique<ClientView>(*state_, options));
}

void Replicator::removeViewer(Viewer& viewer) {
  state_->refuseInRule("removeViewer");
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

Entity Replicator::entity(NetId id) const {
  const replication::CapturedEntity* captured = state_->capture.find(id);
  return captured ? captured->entity : Entity{};
}

void MemoryList::addSnapshots(const Replicator& replicator, std::size_t maxViewers) {
  const Replicator::State& state = *replicator.state_;
  add(&state);
  addLists(state.clients);
  state.capture.listMemory(*this);
  state.views.everyone().listMemory(*this);
  state.cache.listMemory(*this);
  state.builder.listMemory(*this);
  for (const auto& client : std::span{state.clients}.first(std::min(state.clients.size(), maxViewers)))
    client->listSnapshotMemory(*this);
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
const ReplicationStats& Replicator::stats() const { return state_->cache.stats(); }
std::vector<std::uint64_t> Replicator::bytesByComponent() const { return state_->cache.bytesByComponent(); }

}  // namespace matchwood
