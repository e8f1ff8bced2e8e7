// One struct, with references and collections in it, serves the server and a client.
#include "host/dots.hpp"
#include "matchwood/client/interpolation.hpp"
#include "support/every_type.hpp"

namespace dots {
namespace {

using every_type::Hoard;

struct Squad {
  mw::Entity leader;
  std::map<int, mw::Vec2> spots;
};
const mw::Fields<Squad> squadFields{
    mw::field("leader", &Squad::leader),
    mw::field("spots", &Squad::spots).maxItems(500).range(0, 1000).step(0.01)};

class SharedStructs : public DotsTest {
 protected:
  SharedStructs() {
    game.replicate<Squad>("squad", squadFields);
    game.message<Squad>("orders", squadFields);
    game.message<Hoard>("hoard", every_type::hoardFields(), {.perSecond = 1000});
    declareMore = [this](mw::Client& client) {
      client.replica().replicate<Squad>("squad", squadFields);
      client.message<Squad>("orders", squadFields);
      client.message<Hoard>("hoard", every_type::hoardFields());
      view.emplace(client);
    };
  }
  std::optional<mw::Interpolation> view;
};

TEST_F(SharedStructs, AReferenceGoesToAClientAndBack) {
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  const mw::Entity leader = server().playerOf(ann).entity();
  mw::Entity ordered;
  match.onMessage<Squad>([&](mw::Player&, const Squad& orders) { ordered = orders.leader; });
  const mw::Entity squad = match.world().spawn(Squad{leader});
  match.world().setParent(squad, leader);
  server().run(500ms);
  view->each<Squad>([&](const mw::InterpolatedEntity& entity, const Squad& seen) {
    EXPECT_EQ(ann.replica().find(seen.leader)->owner(), ann.session().player);
    EXPECT_EQ(view->find(seen.leader)->children(), std::vector{entity.id()});
    ann.send(seen);
  });
  server().run(500ms);
  EXPECT_EQ(ordered, leader);
}

TEST_F(SharedStructs, EveryKindOfCollectionGoesInMessages) {
  mw::Client& ann = join("ann");
  server().matchOf(ann).onMessage<Hoard>([](mw::Player& from, const Hoard& hoard) { from.send(hoard); });
  std::vector<Hoard> sent(1), echoed;
  ann.onMessage<Hoard>([&](const Hoard& hoard) { echoed.push_back(hoard); });
  std::mt19937 random{1};
  for (ann.send(sent.back()); sent.size() < 100; ann.send(sent.back())) {
    every_type::Editor{random}.edit(sent.emplace_back(Hoard{sent.back()}));
    server().tick(2);
  }
  server().run(10s);
  EXPECT_TRUE(echoed == sent);
}

TEST_F(SharedStructs, InterpolationFollowsAMapsValuesByKeyAndShowsAStreamedOne) {
  mw::Client& ann = join("ann");
  mw::World& world = server().matchOf(ann).world();
  const mw::Entity squad = world.spawn(Squad{});
  int frame = 0;
  world.registerSystem([&](mw::Query<Squad> squads) {
    squads.each([&](Squad& each) {
      each.spots[1000].x += 0.5F;
      // Keys before it come and go, so its index changes.
      if (++frame % 12 == 6) each.spots[0] = {900, 900};
      if (frame % 12 == 0) each.spots.erase(0);
    });
  });
  server().run(1s);
  server().tick();
  const auto shown = [&] {
    return view->find(server().netIdOf(server().matchOf(ann), squad))->get<Squad>().spots;
  };
  for (int tick = 0; tick < 60; ++tick) {
    const float before = shown().at(1000).x;
    server().tick();
    EXPECT_NEAR(shown().at(1000).x - before, 0.5, 0.1) << tick;
  }
  for (int key = 1; key < 400; ++key) world.get<Squad>(squad).spots[key] = {static_cast<float>(key), 1};
  server().run(1s);
  EXPECT_EQ(shown().at(399).x, 399);
}

}  // namespace
}  // namespace dots
