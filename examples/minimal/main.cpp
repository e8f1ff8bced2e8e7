// A whole server: each player steers a dot, and everyone sees every dot.
#include <algorithm>
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>

namespace mw = matchwood;

struct Position {
  float x = 100, y = 100;
};
struct Steer {
  float dx = 0, dy = 0;
};

void moveDots(mw::Query<Position, const Steer> dots, const mw::Time& time) {
  dots.each([&](Position& at, const Steer& steer) {
    at.x = std::clamp(at.x + steer.dx * 10 * time.delta, 0.0F, 200.0F);
    at.y = std::clamp(at.y + steer.dy * 10 * time.delta, 0.0F, 200.0F);
  });
}

int main(int argc, char** argv) {
  mw::Game game{"minimal"};
  game.replicate<Position>("position", {mw::field("x", &Position::x).range(0, 200).step(0.01),
                                        mw::field("y", &Position::y).range(0, 200).step(0.01)});
  game.input<Steer>({mw::field("dx", &Steer::dx).range(-1, 1), mw::field("dy", &Steer::dy).range(-1, 1)});

  game.match("minimal", {.seats = 8}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(Position{}); });  // the dot gets the player's Steer
    match.world().registerSystem("move", moveDots);
  });
  return mw::serve(game, argc, argv);
}
