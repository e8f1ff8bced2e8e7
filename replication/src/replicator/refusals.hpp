// Which rule refused which entity in one capture, for the viewers that somebody has asked about.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "matchwood/replication/viewer.hpp"

namespace matchwood::replication {

class Refusals {
 public:
  void watchNext(const Viewer& viewer) { next_.push_back(&viewer); }
  void startCapture() {
    if (watched_.empty() && next_.empty()) return;
    watched_ = std::exchange(next_, {});
    byViewer_.clear();
    byTeam_.clear();
  }

  void note(const Viewer& viewer, Entity entity, RuleId rule) {
    if (std::ranges::count(watched_, &viewer) > 0) byViewer_[{&viewer, entity.id()}] = rule;
  }
  void note(TeamId team, Entity entity, RuleId rule) {
    if (!watched_.empty()) byTeam_[{team, entity.id()}] = rule;
  }

  [[nodiscard]] std::optional<RuleId> of(const Viewer& viewer, Entity entity) const {
    if (const auto found = byTeam_.find({viewer.team(), entity.id()}); found != byTeam_.end())
      return found->second;
    const auto found = byViewer_.find({&viewer, entity.id()});
    return found != byViewer_.end() ? std::optional{found->second} : std::nullopt;
  }

 private:
  std::vector<const Viewer*> watched_, next_;
  std::map<std::pair<const Viewer*, std::uint64_t>, RuleId> byViewer_;
  std::map<std::pair<TeamId, std::uint64_t>, RuleId> byTeam_;
};

}  // namespace matchwood::replication
