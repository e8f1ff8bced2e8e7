// outpost-load: matchwood-load with players that predict, roam, shoot, dig, store and drive.
#include <matchwood/load/run.hpp>
#include <random>

#include "outpost/motion.hpp"
#include "outpost/screen.hpp"

namespace outpost {
namespace {

class Rambler final : public mw::load::Behavior {
 public:
  explicit Rambler(const mw::load::BotContext& context) : screen_{context.client}, random_{context.seed} {}

  void act(mw::transport::Time /*now*/) override {
    const mw::ReplicaEntity* self = screen_.self();
    if (!self) return;
    const mw::Vec3 here = self->get<Body>().at;
    // Within sight of the camp and the river, so that all see most of the others.
    if (distance(here, goal_) < 2 || chance(0.01)) goal_ = {between(80, 150), 0, between(105, 150)};
    const float heading = std::atan2(goal_.x - here.x, goal_.z - here.z);
    Controls controls{std::sin(heading), std::cos(heading), heading, 0, chance(0.01), chance(0.01)};
    if (const auto* enemy = screen_.nearest<Enemy>(); enemy && screen_.distanceTo(*enemy) < 25) {
      const mw::Vec3 there = enemy->get<Body>().at;
      controls.aim = std::atan2(there.x - here.x, there.z - here.z);
      controls.fire = true;
    }
    screen_.client.setInput(controls);
    if (chance(0.02)) doAChore(*self, here);
  }

 private:
  void doAChore(const mw::ReplicaEntity& self, mw::Vec3 here) {
    const auto* truck = screen_.nearest<Truck>();
    const auto* chest = screen_.nearest<Chest>();
    if (truck && screen_.distanceTo(*truck) < 3) {
      ask(Board{truck->handle(),
                self.get<Walker>().seat == 0 ? static_cast<int>(between(1, seatCount + 1)) : 0});
    } else if (chest && chest->has<Contents>()) {
      ask(Shift{chest->handle(), chance(0.5), 0, Item::Stone});
    } else if (chest && screen_.distanceTo(*chest) < 3) {
      ask(Open{chest->handle()});
    } else if (chance(0.05)) {
      ask(Write{"I was here"});
    } else {
      ask(Shape{static_cast<int>(here.x), static_cast<int>(here.z), chance(0.5)});
    }
  }

  /// A refusal is part of play.
  template <class Request>
  void ask(const Request& request) {
    screen_.client.ask<Done>(request, [](const mw::Outcome<Done>&) {});
  }
  float between(float low, float high) { return std::uniform_real_distribution{low, high}(random_); }
  bool chance(double share) { return std::bernoulli_distribution{share}(random_); }

  Screen screen_;
  std::mt19937_64 random_;
  mw::Vec3 goal_{100, 0, 128};
};

}  // namespace
}  // namespace outpost

int main(int argc, char** argv) {
  matchwood::load::Plan plan;
  plan.bots["rambler"] = matchwood::load::behavior<outpost::Rambler>();
  plan.groups = {{.join = {.match = "outpost"}, .bot = "rambler"}};
  return matchwood::load::runCommandLine(argc, argv, plan);
}
