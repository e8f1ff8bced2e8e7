// Who sees what of one match: its replicator, with a viewer for each player.
#pragma once

#include "host/rule_meter.hpp"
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
  /// Null if the player has none.
  [[nodiscard]] const Viewer* viewerOf(PlayerId player) const {
    const auto found = byPlayer_.find(player);
    return found != byPlayer_.end() ? found->second.viewer : nullptr;
  }
  [[nodiscard]] Replicator& replicator() { return replicator_; }
  /// Centres each view on its player's character, and captures. `between` is as for the replicator.
  void capture(std::uint64_t tick, const std::function<void()>& between = {});
  [[nodiscard]] const RuleSources& ruleSources() const { return ruleSources_; }
  /// Until it is given null.
  void measureRules(RuleMeter* meter) { ruleMeter_ = meter; }

  void setInterest(const std::type_info& position, const Interest& interest) override;
  void addRule(RuleId id, std::function<bool(const Player&, Entity)> rule,
               std::source_location where) override;
  void addTeamRule(RuleId id, std::function<bool(TeamId, Entity)> rule, std::source_location where) override;
  void removeRule(RuleId id) override;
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

  template <class Ask>
  bool ask(RuleId id, const Ask& rule) {
    return ruleMeter_ ? ruleMeter_->time(id, rule) : rule();
  }

  World& world_;
  const TypeRegistry& types_;
  const TypeAccess* position_ = nullptr;  // if the match has an interest radius
  Replicator replicator_;
  CodecContext codecContext_;
  std::function<void()> onLastState_;
  std::map<PlayerId, Entry> byPlayer_;
  std::map<const Viewer*, const Participant*> byViewer_;
  std::pair<const Viewer*, const Participant*> lastAsked_;  // a rule is asked about one many times in a row
  RuleMeter* ruleMeter_ = nullptr;
  RuleSources ruleSources_;
};

}  // namespace matchwood::hosting
