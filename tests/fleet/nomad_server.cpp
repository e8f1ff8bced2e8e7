// A game whose matches end only in onDrain, with a type for each way in which one can be kept.
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>

namespace mw = matchwood;

namespace {

struct Odometer {
  int steps = 0;
};

}  // namespace

int main(int argc, char** argv) {
  int stride = 1;
  const auto setUp = [&stride](mw::Match& match) {
    Odometer& odometer = match.world().bindResource(Odometer{});
    match.world().registerSystem("walk", [&] { odometer.steps += stride; });
    match.onCommand("steps", [&](const std::string&) { return std::to_string(odometer.steps); });
    match.onDrain([&match] { match.close("drained"); });
  };
  mw::Game game{"nomad", {.ticksPerSecond = 20}};
  game.replicateState<Odometer>("odometer", {mw::field("steps", &Odometer::steps).range(0, 100'000'000)});
  game.match("journalled", {.seats = 4}, setUp);
  game.match("checkpointed", {.seats = 4, .checkpoints = true}, setUp);
  game.match("world", {.seats = 4, .checkpoints = true, .persistent = true}, setUp);
  return mw::serve(game, argc, argv,
                   {.flags = {{"stride", &stride, "The rules, which a build has in its code"}}});
}
