// A game with every kind of field, for the tests of the C, C# and TypeScript clients.
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>

#include "support/every_type.hpp"
#include "support/many_types.hpp"

namespace mw = matchwood;

namespace {

struct Runner {
  double x = 0;
  int shots = 0;
};
struct Pose {
  mw::Vec3 at{1, 2, 3};
  mw::Quat turn{0, 1, 0, 0};
  std::string label = "runner";
};
struct Shot {
  int key = 0;
};
struct Weather {
  int wind = 7;
};
struct Steer {
  float dx = 0;
  bool fire = false;
};
struct Order {
  std::string what;
};
struct Hit {
  mw::Entity shot;
};
struct Chunk {
  int number = 0;
  std::string tiles;
};
struct Slot {
  std::string item;
  std::vector<int> counts;
};

/// Once as a request, and once as its answer.
template <bool IsAnswer>
struct Kinds {
  bool flag = false;
  int level = 3;
  std::int64_t big = 0;
  std::uint64_t huge = 0;
  double exact = 0;
  int mood = 1;
  mw::Entity friendly;
  mw::Quat turn;
  std::array<float, 2> pair{};
  std::vector<Slot> slots;
};

template <bool IsAnswer>
mw::Fields<Kinds<IsAnswer>> kindsFields() {
  using K = Kinds<IsAnswer>;
  const mw::Fields<Slot> slot{mw::field("item", &Slot::item).maxBytes(8),
                              mw::field("counts", &Slot::counts).maxItems(3)};
  return {mw::field("flag", &K::flag),       mw::field("level", &K::level).range(-5, 5),
          mw::field("big", &K::big),         mw::field("huge", &K::huge),
          mw::field("exact.ly", &K::exact),  mw::field("mood", &K::mood).labels({"calm", "bold"}),
          mw::field("friend", &K::friendly), mw::field("turn", &K::turn).step(0.001),
          mw::field("pair", &K::pair),       mw::field("slots", &K::slots).maxItems(4).of(slot)};
}

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Weather{});
  match.onJoin([](mw::Player& player) { player.spawn(Runner{}, Pose{}); });
  world.registerSystem("run", [&match, &world](const mw::Time& time) {
    for (mw::Player* player : match.players()) {
      auto* runner = world.tryGet<Runner>(player->entity());
      if (runner == nullptr) continue;
      const Steer steer = world.get<Steer>(player->entity());
      runner->x += double{steer.dx} * time.delta;
      if (steer.fire) world.spawn(Shot{++runner->shots}, mw::Owner{player->id()});
    }
  });
  match.onRequest<Kinds<false>>([](mw::Player& /*from*/, const Kinds<false>& got, const mw::Reply& reply) {
    if (got.level < 0) return reply.refuse("too low");
    reply.send(Kinds<true>{got.flag, got.level, got.big, got.huge, got.exact, got.mood, got.friendly,
                           got.turn, got.pair, got.slots});
  });
  match.onMessage<every_type::Hoard>([&world](mw::Player& from, const every_type::Hoard& hoard) {
    world.addComponent(from.entity(), hoard);
  });
  match.onMessage<Order>([&match, &world](mw::Player& from, const Order& order) {
    if (order.what == "kick") return from.kick("as ordered");
    if (order.what == "reset") return world.reset(mw::RemovalReason::SceneReplace);
    if (order.what == "flash") {
      const mw::Entity shot = world.spawn(Shot{77});
      from.send(Hit{shot});
      world.despawn(shot);
      return;
    }
    if (order.what == "finish") {
      world.get<Runner>(from.entity()).shots = 99;
      return match.close();
    }
    if (order.what == "level") from.setBudget(1'000'000);
    for (int number = 0; order.what == "level" && number < 15; ++number)
      from.send(Chunk{number, std::string(200'000, static_cast<char>('a' + number))});
    if (order.what == "child") world.setParent(world.spawn(Shot{5}), from.entity());
    if (order.what == "spawn") from.spawn(Runner{50}, Pose{});
    from.send(order);
  });
}

}  // namespace

int main(int argc, char** argv) {
  mw::Game game{"kinds"};
  game.replicate<Runner>(
      "runner", {mw::field("x", &Runner::x).range(-100, 100).step(0.01), mw::field("shots", &Runner::shots)});
  game.predict<Runner>();
  game.replicate<Pose>("pose", {mw::field("at", &Pose::at), mw::field("turn", &Pose::turn).step(0.001),
                                mw::field("label", &Pose::label).maxBytes(8)});
  game.replicate<Shot>("shot", {mw::field("key", &Shot::key)});
  game.replicate<every_type::Hoard>("hoard", every_type::hoardFields());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
  if (std::getenv("KINDS_MANY_TYPES") != nullptr) many_types::declareUnused(game, many_types::most);
  game.replicateState<Weather>("weather", {mw::field("wind", &Weather::wind)});
  game.input<Steer>({mw::field("dx", &Steer::dx).range(-1, 1), mw::field("fire", &Steer::fire)});
  game.message<Order>("order", {mw::field("what", &Order::what).maxBytes(16)});
  game.message<Hit>("hit", {mw::field("shot", &Hit::shot)});
  game.message<Chunk>(
      "chunk", {mw::field("number", &Chunk::number), mw::field("tiles", &Chunk::tiles).maxBytes(200'000)});
  game.request<Kinds<false>, Kinds<true>>("echo", kindsFields<false>(), kindsFields<true>());
  game.message<every_type::Hoard>("stash", every_type::hoardFields());
  game.match("kinds", {.seats = 2}, setUp);
  return mw::serve(game, argc, argv);
}
