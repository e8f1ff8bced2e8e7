// The ferry, the truck and the crates, and who sits where. motion.hpp moves them.
#include "features.hpp"

namespace outpost {
namespace {

constexpr int driversSeat = 1;

int seatOf(const mw::Player& player) {
  return player.match().world().get<const Walker>(survivorOf(player)).seat;
}

void sit(mw::Player& player, mw::Entity truck, int seat) {
  const mw::Entity self = survivorOf(player);
  mw::MatchStage{player.match()}.attach(self, truck, mw::Pose{.at = seats.at(seat - 1)});
  player.match().world().get<Walker>(self).seat = seat;
  seat == driversSeat ? player.steer(truck) : player.release(truck);
}

mw::Player* occupantOf(mw::Match& match, mw::Entity truck, int seat) {
  mw::MatchStage stage{match};
  for (mw::Player* player : match.players()) {
    if (seatOf(*player) == seat && stage.baseOf(survivorOf(*player)) == truck) return player;
  }
  return nullptr;
}

/// A driver who takes a passenger's seat hands over the wheel.
void board(mw::Player& player, const Board& wish, const mw::Reply& reply) {
  mw::Match& match = player.match();
  if (wish.seat == 0) return getOut(player), reply.send(Done{});
  if (!match.world().has<Truck>(wish.truck) ||
      !canReach(player, match.world().get<const Body>(wish.truck).at))
    return reply.refuse("No truck is in reach");
  mw::Player* occupant = occupantOf(match, wish.truck, wish.seat);
  if (occupant && occupantOf(match, wish.truck, driversSeat) != &player)
    return reply.refuse("That seat is taken");
  sit(player, wish.truck, wish.seat);
  if (occupant) sit(*occupant, wish.truck, driversSeat);
  reply.send(Done{});
}

}  // namespace

void getOut(mw::Player& player) {
  if (seatOf(player) == 0) return;
  mw::MatchStage stage{player.match()};
  const mw::Entity self = survivorOf(player);
  player.release(stage.baseOf(self));
  stage.detach(self);
  player.match().world().get<Walker>(self).seat = 0;
}

void declareVehicles(mw::Game& game) {
  game.replicate<Ferry>("ferry");
  game.replicate<Crate>("crate");
  game.replicate<Truck>("truck", truckFields);
  game.predict<Truck>();
  game.request<Board, Done>("board", boardFields, {}, {.perSecond = 2, .burst = 8});
}

void setUpVehicles(mw::Match& match) {
  match.onCreate([&world = match.world()] {
    world.spawn(ferryAt(0), Ferry{});
    world.spawn(Body{{camp.x - 6, camp.y, camp.z}}, Truck{}, mw::Attachment{});
    for (const float north : {-8.0F, 8.0F})
      world.spawn(Body{{camp.x, camp.y, camp.z + north}}, Crate{}, mw::Attachment{});
  });
  match.onRequest<Board>(board);
}

}  // namespace outpost
