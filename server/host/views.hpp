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
  Viewer& add(const Participant& player, std::uint64_t epoch);
  void remove(PlayerId player);
  [[nodiscard]] Replicator& replicator() { return replicator_; }

  void setInterest(const std::type_info& position, const Interest& interest) override {
    replicator_.setInterest(position, interest);
  }
  void setRule(std::function<bool(const Player&, Entity)> rule) override;
  void setTeamRule(std::function<bool(TeamId, Entity)> rule) override {
    replicator_.setTeamRule(std::move(rule));
  }
  void update(const Participant& player) override;
  [[nodiscard]] const CodecContext& codecContext() override { return codecContext_; }
  void showLastState() override { onLastState_(); }
  [[nodiscard]] std::uint64_t resets() const { return replicator_.resets(); }

 private:
  struct Entry {
    Viewer* viewer;
    std::size_t budget;  // setting one also resets the rate, so it is set only when it changes
  };

  Replicator replicator_;
  CodecContext codecContext_;
  std::function<void()> onLastState_;
  std::map<PlayerId, Entry> byPlayer_;
  std::map<const Viewer*, const Participant*> byViewer_;
  std::pair<const Viewer*, const Participant*> lastAsked_;  // a rule is asked about one many times in a row
};

}  // namespace matchwood::hosting
