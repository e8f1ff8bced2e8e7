// Entities that a client expects the server to spawn, until each is matched or withdrawn.
#pragma once

#include "events.hpp"
#include "matchwood/client/predictor.hpp"

namespace matchwood::client_detail {

class PredictedSpawns {
 public:
  PredictedSpawns(PredictionStats& stats, FirstError& errors) : onSettled(errors), stats_(&stats) {}

  /// True if the key is new.
  bool expect(std::int64_t key, std::uint64_t input) {
    const auto found = std::ranges::find(pending_, key, &Pending::key);
    if (found != pending_.end()) {
      *found = {key, input};
      return false;
    }
    pending_.push_back({key, input});
    return true;
  }

  void match(std::int64_t key, NetId entity) {
    if (std::erase_if(pending_, [key](const Pending& spawn) { return spawn.key == key; }) == 0) return;
    ++stats_->spawnsMatched;
    onSettled(key, entity);
  }

  /// Before a replay of the inputs after `input`, which must expect their spawns again.
  void doubtAfter(std::uint64_t input) {
    for (Pending& spawn : pending_) spawn.doubted = spawn.input > input;
  }

  /// Withdraws those in doubt, and those of inputs up to `input`.
  void withdraw(std::uint64_t input) {
    for (std::size_t index = 0; index < pending_.size();) {
      const Pending spawn = pending_[index];
      if (!spawn.doubted && spawn.input > input) {
        ++index;
        continue;
      }
      pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(index));
      ++stats_->spawnsWithdrawn;
      onSettled(spawn.key, NetId::None);
    }
  }

  Listeners<std::int64_t, NetId> onSettled;

 private:
  struct Pending {
    std::int64_t key;
    std::uint64_t input;
    bool doubted = false;
  };

  PredictionStats* stats_;
  std::vector<Pending> pending_;
};

}  // namespace matchwood::client_detail
