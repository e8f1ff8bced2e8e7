// One simulation, without a host.
#pragma once

#include <fstream>

#include "match/simulation.hpp"

namespace checkpoints {

namespace mw = matchwood;
namespace record = mw::record;
using namespace std::chrono_literals;
using Bytes = std::vector<std::uint8_t>;

inline constexpr mw::PlayerId ann{1}, bob{2};

class Rig {
 public:
  Rig(const mw::Game& game, const std::string& type, const Bytes& checkpoint = {}, std::uint64_t seed = 1)
      : setup_{.id = "m", .type = type, .code = "SECRETCODE", .secret = {mw::Seed::Kind::Secret, {seed}}},
        root_{mw::hosting::makeRoot(game, {})},
        simulation{game, branch_, setup_} {
    try {
      const mw::Branch::Turn turn{branch_};
      simulation.start(nullptr, checkpoint);
    } catch (...) {
      dispose();
      throw;
    }
  }
  ~Rig() { dispose(); }

  /// Gives what the match asked of its host.
  std::vector<mw::hosting::HostRequest> run(mw::TickRecord record) {
    const mw::Branch::Turn turn{branch_};
    record.tick = simulation.tick() + 1;
    simulation.step(record);
    return std::exchange(simulation.outbox().requests, {});
  }
  std::vector<mw::hosting::HostRequest> step(std::vector<record::Event> events = {}) {
    return run({.events = std::move(events)});
  }
  void skip(int ticks) {
    while (ticks-- > 0) step();
  }
  std::shared_ptr<const mw::hosting::Checkpoint> take() {
    const mw::Branch::Turn turn{branch_};
    return simulation.takeCheckpoint();
  }
  Bytes save() { return take()->encode(); }
  [[nodiscard]] bool ready() const { return simulation.readyForCheckpoint(); }
  [[nodiscard]] mw::World& world() const { return simulation.world(); }
  [[nodiscard]] mw::Match& match() const { return simulation.match(); }

 private:
  void dispose() {
    const mw::Branch::Turn turn{branch_};
    branch_.dispose();
  }

  mw::MatchSetup setup_;
  std::unique_ptr<mw::World> root_;
  mw::Trunk trunk_{*root_, {}};
  mw::Branch branch_{trunk_, setup_.id, {.seed = setup_.secret}, [] {}};

 public:
  mw::hosting::Simulation simulation;
};

/// The text of what `work` throws; empty if it does not.
template <class Error>
std::string textOf(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

inline std::string contentsOf(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  return {std::istreambuf_iterator<char>{file}, {}};
}

}  // namespace checkpoints
