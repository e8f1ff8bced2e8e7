#include "host/looks.hpp"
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
  std::optional<hosting::Views> views;
  std::uint64_t tick = 0, captures = 0;
};

Replay::Replay(const Game& game, const MatchSetup& setup) : Replay(game, setup, {}) {}

Replay::Replay(const Game& game, const MatchSetup& setup, std::span<const std::uint8_t> checkpoint,
               bool forLooks)
    : state_(std::make_unique<State>(game, setup)) {
  state_->simulation.setRun(hosting::Simulation::Run::Again);
  state_->inTurn("(set-up)", [&] {
    if (forLooks) state_->views.emplace(state_->branch.world(), game, nullptr, nullptr);
    state_->simulation.start(forLooks ? &*state_->views : nullptr, checkpoint);
  });
  state_->tick = state_->simulation.tick();
}

Replay::~Replay() = default;

void Replay::step(const TickRecord& record) {
  static const Callback<void(const SceneFailure&)> rethrow = [](const SceneFailure& failure) {
    std::rethrow_exception(failure.error);
  };
  state_->simulation.outbox().requests.clear();
  state_->simulation.outbox().failures.clear();
  if (state_->views) state_->views->replicator().forgetNamed();
  state_->tick = record.tick;
  state_->trunk.tick(rethrow);
  state_->inTurn("(a hook)", [&] { state_->simulation.step(record); });
  state_->trunk.runBarrier(rethrow);
}

void Replay::look(PlayerId player, const Look& answer) {
  if (!state_->views) throw std::logic_error("this Replay was not made for looks");
  hosting::Views& views = *state_->views;
  state_->inTurn("(a snapshot)", [&] {
    if (player == PlayerId::None) {
      const MatchView view{match(), nullptr, views.ruleSources()};
      return answer(&view);
    }
    hosting::Participant* seated = state_->simulation.roster().find(player);
    if (seated) views.add(*seated, 1);
    const auto remove = [&views, player](hosting::Participant*) { views.remove(player); };
    const std::unique_ptr<hosting::Participant, decltype(remove)> viewing{seated, remove};
    hosting::Looks looks;
    looks.add(player, answer);
    looks.beforeCapture(views);
    views.capture(++state_->captures);
    looks.answer(match(), views, nullptr);
  });
}

Match& Replay::match() { return state_->simulation.match(); }
const hosting::InputType* Replay::inputType() const { return state_->simulation.inputType(); }

}  // namespace matchwood
