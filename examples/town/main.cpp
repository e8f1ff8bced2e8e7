#include <matchwood/server/serve.hpp>

#include "town.hpp"

int main(int argc, char** argv) {
  matchwood::Game game{"town"};
  town::define(game);
  return matchwood::serve(game, argc, argv);
}
