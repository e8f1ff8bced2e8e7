// Signs, which anyone can put up, rewrite and take down.
#include "features.hpp"

namespace outpost {
namespace {

constexpr std::size_t mostSigns = 500;

void writeSign(const mw::Player& player, const Write& write, const mw::Reply& reply) {
  mw::World& world = player.match().world();
  const mw::Vec3 here = world.get<const Body>(survivorOf(player)).at;
  if (!canReach(player, here)) return reply.refuse("Wait until you are up again");
  const auto signs = world.query<const Body, mw::With<Sign>>();
  mw::Entity near;
  signs.each([&](mw::Entity sign, const Body& body) {
    if (canReach(player, body.at)) near = sign;
  });

  const Sign sign{write.text, world.get<const Survivor>(survivorOf(player)).name};
  if (write.text.empty()) {
    if (!near) return reply.refuse("No sign is in reach");
    world.despawn(near);
  } else if (near) {
    world.get<Sign>(near) = sign;
  } else {
    if (signs.size() == mostSigns) return reply.refuse("There are too many signs: take one down first");
    world.spawn(Body{{here.x, groundAt(world.get<Terrain>(), here), here.z}}, sign);
  }
  reply.send(Done{});
}

}  // namespace

void declareSigns(mw::Game& game) {
  game.replicate<Sign>("sign", signFields);
  game.request<Write, Done>("write", writeFields, {}, {.perSecond = 0.5, .burst = 4});
}

void setUpSigns(mw::Match& match) { match.onRequest<Write>(writeSign); }

}  // namespace outpost
