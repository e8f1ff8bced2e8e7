#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>

#include "room.hpp"

int main(int argc, char** argv) {
  namespace mw = matchwood;
  mw::Game game{"physics"};
  physics::declareBoxes(game);
  game.match("physics", {.seats = 16}, [](mw::Match& match) { physics::buildRoom(match.world()); });
  return mw::serve(game, argc, argv);
}
