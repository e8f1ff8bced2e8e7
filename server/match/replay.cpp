#include "match/simulation.hpp"

namespace matchwood {

struct Replay::State {
  State(const Game& game, MatchSetup setup)
      : root(hosting::makeRoot(game)), simulation(game, *root, std::move(setup)) {}

  std::unique_ptr<World> root;
  hosting::Simulation simulation;
  const TickRecord* record = nullptr;
};

Replay::Replay(const Game& game, MatchSetup setup) : state_(std::make_unique<State>(game, std::move(setup))) {
  state_->simulation.start();
  state_->root->ticker().wrapScenes([state = state_.get()](SceneTask& task) {
    if (&task.world != state->simulation.world.get()) return task.run();
    state->simulation.step(*state->record, &task);
  });
}

Replay::~Replay() = default;

void Replay::step(const TickRecord& record) {
  state_->simulation.clearOutbox();
  state_->simulation.wishes.clear();
  state_->record = &record;
  state_->root->ticker().tick();
}

Match& Replay::match() { return state_->simulation.match; }
const hosting::InputType* Replay::inputType() const { return state_->simulation.inputType(); }

}  // namespace matchwood
