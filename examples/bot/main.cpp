// matchwood-load with a bot of the arena's own, which chases the nearest rival and fires at it.
#include <arena/components.hpp>
#include <cmath>
#include <matchwood/load/run.hpp>

namespace mw = matchwood;

namespace {

class Hunter final : public mw::load::Behavior {
 public:
  explicit Hunter(const mw::load::BotContext& context) : bot_{context} {
    arena::declareComponents(bot_.client.replica());
    arena::declareInput(bot_.client);
  }

  void act(mw::transport::Time /*now*/) override {
    const std::optional<arena::Position> way = wayToNearestRival();
    if (!way) return;
    const float angle = std::atan2(way->y, way->x);
    const float distance = std::hypot(way->x, way->y);
    bot_.client.setInput(arena::Controls{.heading = angle, .aim = angle, .stop = distance < 5});
    bot_.record("rival_distance", distance);
  }

 private:
  std::optional<arena::Position> wayToNearestRival() {
    std::optional<arena::Position> self, nearest;
    rivals_.clear();
    bot_.client.replica().each<arena::Position, arena::Pilot>(
        [&](const mw::ReplicaEntity& entity, const arena::Position& at, const arena::Pilot& /*pilot*/) {
          if (entity.owner() == bot_.client.session().player) {
            self = at;
          } else {
            rivals_.push_back(at);
          }
        });
    if (!self) return std::nullopt;
    for (const arena::Position& rival : rivals_) {
      const arena::Position way{rival.x - self->x, rival.y - self->y};
      if (!nearest || std::hypot(way.x, way.y) < std::hypot(nearest->x, nearest->y)) nearest = way;
    }
    return nearest;
  }

  mw::load::BotContext bot_;
  std::vector<arena::Position> rivals_;
};

}  // namespace

int main(int argc, char** argv) {
  mw::load::Plan plan;
  plan.bots["hunter"] = mw::load::behavior<Hunter>();
  plan.measures = {"rival_distance"};
  plan.groups = {{.join = {.match = "arena"}, .bot = "hunter"}};
  return mw::load::runCommandLine(argc, argv, plan);
}
