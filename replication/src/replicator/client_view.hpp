// All that a replicator keeps for one client.
#pragma once

#include "replicator/named_sight.hpp"
#include "replicator/private_view.hpp"
#include "replicator/snapshot_writer.hpp"

namespace matchwood::replication {

/// The stages that run once for a match, and serve all of its clients.
struct MatchStages {
  MatchStages(World& world, const TypeRegistry& types, std::function<void()> onReset,
              std::function<void(Entity)> onDespawn)
      : capture(world, types, std::move(onReset), std::move(onDespawn)), layout(types.components()) {}

  bool isShared = false;  ///< Whether several threads may serve its clients at once.
  Capture capture;
  NamedEntities named{capture};
  PageLayout layout;
  PageStore store{capture, layout, &isShared};
  SharedViews views{capture, store.builder};
  UpdateCache updates{&isShared};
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
        writer_(match.store, match.updates),
        named_(match.capture, match.named, match.views, *this, *this, recipient_) {}
  ~ClientView() { match_.views.leave(recipient_.team); }
  ClientView(const ClientView&) = delete;
  ClientView& operator=(const ClientView&) = delete;

  /// Changes team, and says how far this client has acknowledged the shared pages if they `awaitIt`.
  void beforeSharedViews(bool awaitIt);

  [[nodiscard]] std::optional<Place> focus() const {
    return match_.views.grid() ? match_.views.focusOf(recipient_.player, chosenFocus_) : std::nullopt;
  }

  /// Works out the rest of the view, and each page's frames. Several clients may do so at once.
  void afterSharedViews(std::optional<Place> focus, PrivateView::Scratch& scratch);
  /// After the shared views have been trimmed, and before their store is.
  void trim(std::span<const Place> newPlaces);
  /// What was sent from its own store.
  void addTo(SentTotals& totals) const {
    if (own_) own_->cache.addTo(totals);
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

  [[nodiscard]] bool sees(const CapturedEntity& entity) const override {
    return match_.views.everyone().lists(entity) || teamPages_->lists(entity) ||
           (private_ && !isFar(entity) && private_->lists(entity));
  }

  void measure(SnapshotUsage* usage) override { writer_.measure(usage); }
  // For an `Outlook`.
  [[nodiscard]] const MatchStages& match() const { return match_; }
  [[nodiscard]] const Recipient& recipient() const { return recipient_; }
  [[nodiscard]] const SnapshotWriter& writer() const { return writer_; }
  [[nodiscard]] bool isAway() const { return away_; }
  [[nodiscard]] bool owesSnapshot() const { return hasView_; }

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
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

  void learnFootprint();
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

  /// A message about an entity asks every client, and this spares most of them a search of their pages.
  [[nodiscard]] bool isFar(const CapturedEntity& entity) const {
    const std::optional<InterestGrid::Point>& centre = named_.centre();
    return centre && !entity.isOwnedBy(recipient_.player) &&
           match_.views.grid()->isOutOfReach(entity, *centre);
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
  Footprint footprint_;
  std::unique_ptr<PageStore> own_;  // made when the match first needs it, as is `private_`
  SnapshotWriter writer_;
  std::unique_ptr<PrivateView> private_;
  NamedSight named_;
};

}  // namespace matchwood::replication
