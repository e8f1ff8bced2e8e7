// Who sees what of one match: its replicator, with a viewer for each player.
#pragma once

#include "match/simulation.hpp"
#include "matchwood/replication/replicator.hpp"

namespace matchwood::hosting {

class Views final : public ViewControl {
 public:
  /// `onRepair` hears of each value, in state or in a message, that had to be changed to fit its field.
  Views(World& world, const Game& game, std::function<void(const FieldInfo&, Repair)> onRepair,
        std::function<void()> onLastState);

  /// A viewer that starts from nothing. The player must outlive it.
  Viewer& add(Participant& player, std::uint64_t epoch);
  void remove(PlayerId player);
  [[nodiscard]] Replicator& replicator() { return replicator_; }
  /// Centres each view on its player's character, and captures.
  void capture(std::uint64_t tick);

  void setInterest(const std::type_info& position, const Interest& interest) override;
  void addRule(RuleId id, std::function<bool(const Player&, Entity)> rule) override;
  void addTeamRule(RuleId id, std::function<bool(TeamId, Entity)> rule) override {
    replicator_.addTeamRule(std::move(rule), id);
  }
  void removeRule(RuleId id) override { replicator_.removeRule(id); }
  void update(const Participant& player) override;
  [[nodiscard]] const CodecContext& codecContext() override { return codecContext_; }
  void showLastState() override { onLastState_(); }
  [[nodiscard]] std::uint64_t resets() const { return replicator_.resets(); }

 private:
  struct Entry {
    Viewer* viewer;
    Participant* player;
    std::size_t budget;  // setting one also resets the rate, so it is set only when it changes
  };

  World& world_;
  const TypeRegistry& types_;
  const TypeAccess* position_ = nullptr;  // if the match has an interest radius
  Replicator replicator_;
  CodecContext codecContext_;
  std::function<void()> onLastState_;
  std::map<PlayerId, Entry> byPlayer_;
  std::map<const Viewer*, const Participant*> byViewer_;
  std::pair<const Viewer*, const Participant*> lastAsked_;  // a rule is asked about one many times in a row
};

}  // namespace matchwood::hosting
