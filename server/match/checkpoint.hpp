// All of one simulation's state between two ticks, from which it goes on exactly as it would have.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "matchwood/ecs/image.hpp"
#include "matchwood/replication/archive.hpp"

namespace matchwood::hosting {

class Simulation;
struct Ledger;
struct MatchHooks;

/// A copy that never changes, and needs nothing but the game. Any thread may use it.
class Checkpoint {
 public:
  Checkpoint(std::shared_ptr<const Ledger> ledger, saving::Archive values)
      : ledger_(std::move(ledger)), values_(std::move(values)) {}

  /// The last tick that had run; 0 before the first.
  [[nodiscard]] std::uint64_t tick() const;
  [[nodiscard]] std::vector<std::uint8_t> encode() const;

 private:
  std::shared_ptr<const Ledger> ledger_;
  saving::Archive values_;
};

// The steps of `Simulation::takeCheckpoint` and `Simulation::start`.

std::shared_ptr<const Checkpoint> writeCheckpoint(Simulation& simulation);
void loadCheckpoint(Simulation& simulation, std::span<const std::uint8_t> bytes);
/// Throws `UndeclaredState` if the set-up has spawned entities, or left what a checkpoint would lose.
void checkSetUp(Simulation& simulation);
/// The match's systems, hooks, handlers and rules, which only its set-up can make again.
std::vector<ecs_detail::Wire> wiringOfMatch(const World& world, const MatchHooks& hooks);

}  // namespace matchwood::hosting
