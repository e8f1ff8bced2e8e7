// Crawlers, which lie in wait, chase the nearest survivor outside the camp, and bite.
#include "features.hpp"

namespace outpost {
namespace {

constexpr int enemyCount = 48, biteDamage = 20;
constexpr float crawlSpeed = 3.5F, scentRange = 25, biteRange = 1.2F;

struct Jaws {
  int rest = 0;  ///< Ticks until the next bite.
};
struct Hatch {};

void hatch(mw::World& world) {
  const auto anywhere = [&] { return static_cast<float>(world.random().uniform(8, mapSize - 8)); };
  mw::Vec3 at = camp;
  while (distance(at, camp) < 2 * campRadius) at = {anywhere(), 0, anywhere()};
  at.y = groundAt(world.get<Terrain>(), at);
  world.spawn(Body{at}, mw::Attachment{}, Enemy{}, Health{}, Jaws{});
}

struct Prey {
  mw::PlayerId player;
  mw::Vec3 at;
};

std::vector<Prey> preyIn(mw::World& world) {
  std::vector<Prey> prey;
  world.query<const Body, const Walker, const mw::Owner>().each(
      [&](const Body& body, const Walker& walker, const mw::Owner& owner) {
        if (!walker.down && distance(body.at, camp) > campRadius) prey.push_back({owner.player, body.at});
      });
  return prey;
}

void hunt(mw::Query<Body, Jaws> enemies, mw::Match& match, const Terrain& terrain) {
  mw::MatchStage stage{match};
  const Ground ground{stage, terrain};
  const std::vector<Prey> prey = preyIn(match.world());
  enemies.each([&](mw::Entity self, Body& body, Jaws& jaws) {
    jaws.rest = std::max(jaws.rest - 1, 0);
    const auto nearest =
        std::ranges::min_element(prey, {}, [&](const Prey& each) { return distance(body.at, each.at); });
    const float gap = nearest != prey.end() ? distance(body.at, nearest->at) : INFINITY;
    if (gap > scentRange) return;
    if (gap > biteRange) {
      const float share = crawlSpeed * stage.delta() / gap;
      mw::Vec3 to = body.at;
      ground.slide(to, (nearest->at.x - to.x) * share, (nearest->at.z - to.z) * share);
      if (distance(to, camp) > campRadius) body.at = {to.x, ground.heightAt(to), to.z};
      stage.attach(self, ground.deckAt(body.at));
    } else if (jaws.rest == 0 && std::abs(nearest->at.y - body.at.y) < biteRange) {
      jaws.rest = ticksPerSecond;
      // A bite can unseat a driver, which no loop over a query may do.
      match.world().commands().run(
          [&match, id = nearest->player](mw::World&) { hurt(*match.player(id), biteDamage); });
    }
  });
}

void bury(mw::Query<const Health, mw::With<Enemy>> enemies, mw::Match& match, mw::Commands& commands) {
  enemies.each([&](mw::Entity enemy, const Health& health) {
    if (health.points > 0) return;
    commands.despawn(enemy);
    match.after(20s, Hatch{});
  });
}

}  // namespace

void declareEnemies(mw::Game& game) {
  game.replicate<Enemy>("enemy");
  game.hash<Jaws>("jaws", {mw::field("rest", &Jaws::rest)});
  game.timer<Hatch>("hatch");
}

void setUpEnemies(mw::Match& match) {
  mw::World& world = match.world();
  match.onCreate([&world] {
    for (int enemy = 0; enemy < enemyCount; ++enemy) hatch(world);
  });
  match.onTimer<Hatch>([&world](const Hatch&) { hatch(world); });
  world.registerSystem("bury", bury);
  world.registerSystem("hunt", hunt);
}

}  // namespace outpost
