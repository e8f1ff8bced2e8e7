#include <matchwood/server/serve.hpp>

#include "game.hpp"
#include "page.hpp"

int main(int argc, char** argv) {
  const matchwood::Game game = cards::makeGame();
  return matchwood::serve(game, argc, argv, {.web = page()});
}
