// matchwood-load with two bots of the arena's own.
#include <arena/components.hpp>
#include <cmath>
#include <matchwood/load/run.hpp>
#include <random>

namespace mw = matchwood;

namespace {

struct Sight {
  arena::Position self;
  std::optional<arena::Position> nearestRival;
};

float distanceBetween(arena::Position from, arena::Position to) {
  return std::hypot(to.x - from.x, to.y - from.y);
}
float bearing(arena::Position from, arena::Position to) { return std::atan2(to.y - from.y, to.x - from.x); }

/// Nothing until the bot's own pilot has arrived.
std::optional<Sight> look(const mw::Client& client) {
  std::optional<Sight> sight;
  const auto eachPilot = [&client](bool own, const auto& visit) {
    client.replica().each<arena::Position, arena::Pilot>(
        [&](const mw::ReplicaEntity& entity, const arena::Position& at, const arena::Pilot& /*pilot*/) {
          if ((entity.owner() == client.session().player) == own) visit(at);
        });
  };
  eachPilot(true, [&](arena::Position at) { sight = Sight{at}; });
  if (!sight) return sight;
  eachPilot(false, [&](arena::Position at) {
    std::optional<arena::Position>& nearest = sight->nearestRival;
    if (!nearest || distanceBetween(sight->self, at) < distanceBetween(sight->self, *nearest)) nearest = at;
  });
  return sight;
}

/// Chases the nearest rival, and fires at it.
class Hunter final : public mw::load::Behavior {
 public:
  explicit Hunter(const mw::load::BotContext& context) : bot_{context} {
    arena::declareComponents(bot_.client.replica());
    arena::declareInput(bot_.client);
  }

  void act(mw::transport::Time /*now*/) override {
    const std::optional<Sight> sight = look(bot_.client);
    if (!sight || !sight->nearestRival) return;
    const float angle = bearing(sight->self, *sight->nearestRival);
    const float distance = distanceBetween(sight->self, *sight->nearestRival);
    bot_.client.setInput(arena::Controls{.heading = angle, .aim = angle, .stop = distance < 5});
    bot_.record("rival_distance", distance);
  }

 private:
  mw::load::BotContext bot_;
};

/// Flies from one point of the open field to the next, and fires at whoever is nearest.
class Roamer final : public mw::load::Behavior {
 public:
  explicit Roamer(const mw::load::BotContext& context) : client_{context.client}, random_{context.seed} {
    arena::declareComponents(client_.replica());
    arena::declareInput(client_);
  }

  void act(mw::transport::Time /*now*/) override {
    const std::optional<Sight> sight = look(client_);
    if (!sight) return;
    if (distanceBetween(sight->self, goal_) < 5) goal_ = drawGoal();
    client_.setInput(arena::Controls{.heading = bearing(sight->self, goal_),
                                     .aim = bearing(sight->self, sight->nearestRival.value_or(goal_))});
  }

 private:
  arena::Position drawGoal() {
    std::uniform_real_distribution inland{0.2F * arena::fieldSize, 0.8F * arena::fieldSize};
    return {inland(random_), inland(random_)};
  }

  mw::Client& client_;
  std::mt19937_64 random_;
  arena::Position goal_ = drawGoal();
};

}  // namespace

int main(int argc, char** argv) {
  mw::load::Plan plan;
  plan.bots["hunter"] = mw::load::behavior<Hunter>();
  plan.bots["roamer"] = mw::load::behavior<Roamer>();
  plan.measures = {"rival_distance"};
  plan.groups = {{.join = {.match = "arena"}, .bot = "hunter"}};
  return mw::load::runCommandLine(argc, argv, plan);
}
