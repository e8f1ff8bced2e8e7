#include <matchwood/server/serve.hpp>

#include "arena/game.hpp"
#include "arenaWeb.hpp"

namespace mw = matchwood;

int main(int argc, char** argv) {
  arena::Leaderboard leaderboard;
  mw::Game game{"arena"};
  arena::define(game, &leaderboard);

  std::filesystem::path file;
  const mw::Flag flag{"leaderboard", &file, "Keep scores in this SQLite file"};
  const auto openLeaderboard = [&] {
    if (!file.empty()) leaderboard.open(file);
  };
  return mw::serve(game, argc, argv, {.flags = {flag}, .onStart = openLeaderboard, .web = arenaWeb()});
}
