// The `Viewer` itself: follows the books that one client reads, and hands their pages to its sender.
#pragma once

#include "replicator/own_view.hpp"
#include "replicator/sender.hpp"

namespace matchwood::replication {

/// What the viewers of one match share. Later members hold frames of the pool.
struct Shared {
  Shared(World& world, const TypeRegistry& types, std::function<void()> onReset)
      : pool(types.components().size()),
        capture(world, types, std::move(onReset)),
        cache(types.components()) {}

  FramePool pool;
  Capture capture;
  Bindery bindery{capture, pool};
  Audiences audiences{bindery};
  PageCache cache;
  Moment now;
  FrameRef allLeft;  ///< What a client is sent of a page whose book it no longer reads.
};

class Reader final : public Viewer {
 public:
  Reader(Shared& shared, const ViewerOptions& options);
  ~Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Before the books are updated: says how far this client has confirmed each page, and changes team.
  void beforeCapture();
  /// After the shared books are updated: works out the rest of the view, and each page's frames.
  void afterCapture();

  [[nodiscard]] PlayerId player() const override { return player_; }
  [[nodiscard]] TeamId team() const override { return team_; }
  void setTeam(TeamId team) override { team_ = team; }
  void setFocus(Entity entity) override { chosenFocus_ = entity; }
  [[nodiscard]] Entity focus() const override;
  void setPredicting(bool predicting) override { predicting_ = predicting; }
  [[nodiscard]] bool sees(NetId id) const override;

  void setBudget(std::size_t bytesPerSecond) override { sender_.budget.setLimit(bytesPerSecond); }
  [[nodiscard]] std::size_t sendRate() const override {
    return static_cast<std::size_t>(sender_.budget.rate());
  }
  void charge(std::size_t bytes) override { sender_.budget.spend(bytes); }

  [[nodiscard]] std::uint64_t epoch() const override { return epoch_; }
  void restart() override;

  void prepare(const LinkReport& link) override;
  [[nodiscard]] bool hasSnapshot() const override { return sender_.hasSnapshot(); }
  Snapshot writeSnapshot(std::uint64_t sequence) override { return sender_.write(sequence); }
  void acknowledge(std::uint64_t sequence) override;

  void listMemory(MemoryList& out) const override;
  void listSnapshotMemory(MemoryList& out) const;

  NetId idOf(const void* handle) override { return shared_.capture.idOf(handle); }
  void handleOf(NetId id, void* handle) const override {
    shared_.capture.handleOf(sees(id) ? id : NetId::None, handle);
  }
  [[nodiscard]] bool knows(NetId id) const override { return shared_.capture.knows(id) && sees(id); }

 private:
  [[nodiscard]] std::optional<Place> findCentre() const;
  void applyAcks();
  void changeTeamBook();
  void follow(const Book& book, std::size_t& followed, float weight);
  [[nodiscard]] FrameRef gatherSecrets(const Page& page, const FrameRef& previous) const;

  std::uint64_t epoch_;
  // Acks wait for the next snapshot, which brings the feeds into the cache anyway.
  std::size_t waitingAckCount_ = 0;
  std::array<std::uint64_t, 4> waitingAcks_{};

  Shared& shared_;
  PlayerId player_;
  TeamId team_;
  TeamId bookTeam_;  // whose book it reads; `team_` takes effect at the next capture
  bool predicting_ = false;
  bool hasView_ = false;  // whether the feeds hold a capture that has not been prepared yet
  std::uint32_t capturesUnsent_ = 0;
  Entity chosenFocus_;
  const Book* teamBook_;

  // How many pages of each book have a feed.
  std::size_t everyonePages_ = 0;
  std::size_t teamPages_ = 0;
  std::array<std::size_t, rings> ownPages_{};

  Sender sender_;
  std::unique_ptr<OwnView> own_;  // made when the match first needs it
};

}  // namespace matchwood::replication
