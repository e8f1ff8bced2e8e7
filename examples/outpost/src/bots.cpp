// The bots that make up a small party. They go where their squad's plan says, or else follow a person, and
// shoot at what comes close.
#include "features.hpp"

namespace outpost {

Controls playBot(mw::Player& bot) {
  mw::World& world = bot.match().world();
  const mw::Vec3 here = world.get<const Body>(survivorOf(bot)).at;
  Controls controls;

  // People come first in the list, and bots stay only while there is one.
  const Plan& plan = planOf(bot);
  const mw::Vec3 goal =
      plan.text.empty() ? world.get<const Body>(survivorOf(*bot.match().players().front())).at : plan.at;
  const float keptAway = 3 + static_cast<float>(static_cast<std::uint32_t>(bot.id()) % 3);
  if (const float gap = distance(here, goal); gap > keptAway) {
    controls.x = (goal.x - here.x) / gap;
    controls.z = (goal.z - here.z) / gap;
    controls.aim = std::atan2(controls.x, controls.z);
    controls.dash = gap > 15;
    controls.jump =
        groundAt(world.get<Terrain>(), {here.x + controls.x, 0, here.z + controls.z}) > here.y + highestStep;
  }

  float range = 10;
  world.query<const Body, mw::With<Enemy>>().each([&](const Body& enemy) {
    if (distance(here, enemy.at) >= range) return;
    range = distance(here, enemy.at);
    controls.aim = std::atan2(enemy.at.x - here.x, enemy.at.z - here.z);
    controls.pitch = std::atan2(enemy.at.y - here.y, range);
    controls.fire = world.random().chance(0.03);
  });
  return controls;
}

}  // namespace outpost
