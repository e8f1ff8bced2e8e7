#include "match/simulation.hpp"
#include "match/whereabouts.hpp"

namespace matchwood {

struct Replay::State {
  State(const Game& game, const MatchSetup& setup)
      : root(hosting::makeRoot(game, setup.rootSecret)),
        trunk(*root, {}),
        branch(trunk, setup.id, {.seed = setup.secret}, [] {}),
        simulation(game, branch, setup) {}

  /// The scene goes first, since its hooks may still use the match.
  ~State() {
    try {
      inTurn("(teardown)", [&] { branch.dispose(); });
    } catch (...) {  // NOLINT(bugprone-empty-catch): a recording ends before the teardown
    }
  }

  template <class Work>
  void inTurn(const char* doing, Work work) {
    const hosting::Whereabouts where{simulation.setup().id, tick, doing};
    const Branch::Turn turn{branch};
    work();
  }

  std::unique_ptr<World> root;
  Trunk trunk;
  Branch branch;
  hosting::Simulation simulation;
  std::uint64_t tick = 0;
};

Replay::Replay(const Game& game, const MatchSetup& setup) : Replay(game, setup, {}) {}

Replay::Replay(const Game& game, const MatchSetup& setup, std::span<const std::uint8_t> checkpoint)
    : state_(std::make_unique<State>(game, setup)) {
  state_->simulation.setRun(hosting::Simulation::Run::Again);
  state_->inTurn("(set-up)", [&] { state_->simulation.start(nullptr, checkpoint); });
  state_->tick = state_->simulation.tick();
}

Replay::~Replay() = default;

void Replay::step(const TickRecord& record) {
  static const Callback<void(const SceneFailure&)> rethrow = [](const SceneFailure& failure) {
    std::rethrow_exception(failure.error);
  };
  state_->simulation.outbox().requests.clear();
  state_->simulation.outbox().failures.clear();
  state_->tick = record.tick;
  state_->trunk.tick(rethrow);
  state_->inTurn("(a hook)", [&] { state_->simulation.step(record); });
  state_->trunk.runBarrier(rethrow);
}

Match& Replay::match() { return state_->simulation.match(); }
const hosting::InputType* Replay::inputType() const { return state_->simulation.inputType(); }

}  // namespace matchwood
