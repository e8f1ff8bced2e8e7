#include "arena/duel_match.hpp"

#include <utility>

#include "arena/game.hpp"

namespace arena::duel {
namespace {

constexpr int beamDamage = 20, boltDamage = 35;
constexpr float beamPush = 6, boltPush = 20;
constexpr float boltRadius = 0.25F;
constexpr int ticksPerSecond = 60;
constexpr int countdownSeconds = 3, fightSeconds = 60, restSeconds = 2, gameOverSeconds = 5;
constexpr std::array<Body, 2> corners{{{6, 20}, {34, 20}}};

using Past = mw::LagCompensation<Body, Motion>;

struct Course {
  mw::Vec2 direction;
};
struct PhaseClock {
  int ticksLeft = 0;
};

mw::Vec2 towards(float angle) { return {std::cos(angle), std::sin(angle)}; }

/// The distances between which a ray is inside one axis of a box.
std::pair<float, float> crossing(float from, float direction, float low, float high) {
  if (direction == 0) return {from >= low && from <= high ? -INFINITY : INFINITY, INFINITY};
  return std::minmax({(low - from) / direction, (high - from) / direction});
}

/// How far a ray goes before a wall or the field's edge.
float clearRange(Body from, mw::Vec2 direction) {
  float range = std::min(crossing(from.x, direction.x, 0, fieldSize).second,
                         crossing(from.y, direction.y, 0, fieldSize).second);
  for (const Wall& wall : walls) {
    const auto [enterX, leaveX] = crossing(from.x, direction.x, wall.left, wall.right);
    const auto [enterY, leaveY] = crossing(from.y, direction.y, wall.top, wall.bottom);
    const float enter = std::max(enterX, enterY);
    if (enter >= 0 && enter <= std::min(leaveX, leaveY)) range = std::min(range, enter);
  }
  return range;
}

void strike(mw::World& world, mw::Entity victim, mw::Vec2 direction, float push, int damage) {
  auto& motion = world.get<Motion>(victim);
  motion.pushX = std::clamp(motion.pushX + direction.x * push, -maxPush, maxPush);
  motion.pushY = std::clamp(motion.pushY + direction.y * push, -maxPush, maxPush);
  int& health = world.get<Fighter>(victim).health;
  if (world.get<Round>().phase == Phase::Fight) health = std::max(health - damage, 0);
}

/// The beam starts where the shooter is now, and meets the others where the shooter saw them.
void fireBeam(mw::Player& shooter, Body from, mw::Vec2 direction, const Past& past) {
  mw::World& world = shooter.match().world();
  float range = clearRange(from, direction);
  mw::Entity victim;
  past.each(shooter, [&](mw::Entity target, const Body& seen, const Motion& then) {
    if (target == shooter.entity() || then.life != world.get<Motion>(target).life) return;
    const float along = (seen.x - from.x) * direction.x + (seen.y - from.y) * direction.y;
    const float across = (seen.x - from.x) * direction.y - (seen.y - from.y) * direction.x;
    if (along < 0 || along > range || std::abs(across) > bodyRadius) return;
    range = along;
    victim = target;
  });
  if (victim) strike(world, victim, direction, beamPush, beamDamage);
  const auto inField = [](float value) { return std::clamp(value, 0.0F, fieldSize); };
  const mw::Vec2 end{inField(from.x + direction.x * range), inField(from.y + direction.y * range)};
  shooter.match().sendToAll(Beam{shooter.id(), {from.x, from.y}, end, static_cast<bool>(victim)});
}

void moveFighters(mw::Query<Body, Motion, Fighter, const Controls, const mw::Owner> fighters,
                  mw::Match& match, const Past& past, const mw::Time& time) {
  fighters.each(
      [&](Body& body, Motion& motion, Fighter& fighter, const Controls& controls, const mw::Owner& owner) {
        const Actions actions = step(body, motion, controls, time.delta);
        fighter.aim = controls.aim;
        if (actions.fired) fireBeam(*match.player(owner.player), body, towards(controls.aim), past);
        if (actions.launched) {
          match.world().commands().spawn(Bolt{body.x, body.y, motion.bolts}, Course{towards(controls.aim)},
                                         owner);
        }
      });
}

void flyBolts(mw::Query<Bolt, const Course, const mw::Owner> bolts,
              mw::Query<const Body, const mw::Owner> fighters, mw::World& world, const mw::Time& time) {
  bolts.each([&](mw::Entity entity, Bolt& bolt, const Course& course, const mw::Owner& owner) {
    const float stride = boltSpeed * time.delta;
    bool spent = clearRange({bolt.x, bolt.y}, course.direction) <= stride;
    bolt.x += course.direction.x * stride;
    bolt.y += course.direction.y * stride;
    fighters.each([&](mw::Entity target, const Body& body, const mw::Owner& targetOwner) {
      if (spent || targetOwner.player == owner.player) return;
      spent = std::hypot(body.x - bolt.x, body.y - bolt.y) < bodyRadius + boltRadius;
      if (spent) strike(world, target, course.direction, boltPush, boltDamage);
    });
    if (spent) world.commands().despawn(entity);
  });
}

void enter(mw::World& world, Phase phase, int seconds) {
  world.get<Round>().phase = phase;
  world.get<PhaseClock>().ticksLeft = seconds * ticksPerSecond;
}

void startRound(mw::Match& match) {
  mw::World& world = match.world();
  auto& round = world.get<Round>();
  const bool newGame = round.phase != Phase::RoundOver;
  round = {.number = newGame ? 1 : round.number + 1};
  std::size_t corner = round.number;
  for (const mw::Player* player : match.players()) {
    world.get<Body>(player->entity()) = corners[++corner % corners.size()];
    auto& motion = world.get<Motion>(player->entity());
    motion.pushX = motion.pushY = 0;
    ++motion.life;
    auto& fighter = world.get<Fighter>(player->entity());
    fighter.health = fullHealth;
    if (newGame) fighter.wins = 0;
  }
  enter(world, Phase::Countdown, countdownSeconds);
}

/// A round goes to the healthier fighter, once one is down or time is up.
void judgeFight(mw::Match& match, bool timeIsUp) {
  mw::World& world = match.world();
  const auto fighterOf = [&](const mw::Player* player) -> Fighter& {
    return world.get<Fighter>(player->entity());
  };
  const mw::Player* leader = match.players()[0];
  const mw::Player* other = match.players()[1];
  if (fighterOf(leader).health < fighterOf(other).health) std::swap(leader, other);
  if (fighterOf(other).health > 0 && !timeIsUp) return;
  if (fighterOf(leader).health > fighterOf(other).health) {
    world.get<Round>().winner = leader->id();
    if (++fighterOf(leader).wins == winsNeeded) return enter(world, Phase::GameOver, gameOverSeconds);
  }
  enter(world, Phase::RoundOver, restSeconds);
}

void runRounds(mw::Match& match, Round& round, PhaseClock& clock) {
  if (match.players().size() < corners.size()) return;
  const bool timeIsUp = --clock.ticksLeft <= 0;
  if (round.phase == Phase::Fight) {
    judgeFight(match, timeIsUp);
  } else if (timeIsUp && round.phase == Phase::Countdown) {
    enter(match.world(), Phase::Fight, fightSeconds);
  } else if (timeIsUp) {
    startRound(match);
  }
  round.secondsLeft = (clock.ticksLeft + ticksPerSecond - 1) / ticksPerSecond;
}

void setUpDuel(mw::Match& match, const mw::LagOptions& lag) {
  mw::World& world = match.world();
  match.useInput<Controls>();
  answerNames(match);
  mw::compensateLag<Body, Motion>(match, lag);
  world.bindResource(Round{});
  world.bindResource(PhaseClock{});

  match.onJoin([&match](mw::Player& player) {
    player.spawn(corners[match.players().size() - 1], Motion{}, Fighter{});
  });
  match.onLeave([&world](mw::Player& /*player*/) {
    world.get<Round>() = {};
    world.get<PhaseClock>() = {};
  });

  world.registerSystem("move fighters", moveFighters);
  world.registerSystem("fly bolts", flyBolts);
  world.registerSystem("run rounds", runRounds);
}

}  // namespace

void define(mw::Game& game, const mw::LagOptions& lag, const std::function<void(mw::Match&)>& extend) {
  declareComponents(game);
  game.predict<Body>();
  game.predict<Motion>();
  game.replicateState<Round>("round", roundFields());
  game.message<Beam>("beam", beamFields(), {.from = mw::Sender::Server, .reliable = false});
  declareInput(game);
  game.hash<Course>("course", {mw::field("direction", &Course::direction)});
  game.hashState<PhaseClock>("phase_clock", {mw::field("ticks_left", &PhaseClock::ticksLeft)});
  game.match(
      "duel",
      {.seats = corners.size(), .spectators = 16, .snapshotInterval = 2, .merge = mw::MergeRule::WhileOpen},
      [lag, extend](mw::Match& match) {
        setUpDuel(match, lag);
        if (extend) extend(match);
      });
}

}  // namespace arena::duel
