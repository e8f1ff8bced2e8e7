#include <gmock/gmock.h>
#include <matchwood/testing/test_server.hpp>

#include <cmath>

#include "arena/frontier.hpp"
#include "arena/game.hpp"

namespace arena {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

mw::Game wholeGame() {
  mw::Game game{"arena"};
  define(game);
  return game;
}

struct FrontierMatch : ::testing::Test {
  mw::Client& join(mw::JoinOptions options = {}) {
    mw::Client& client = server.addClient();
    declareComponents(client.replica());
    declareInput(client);
    client.replica().replicate<Place>("place", placeFields());
    client.replica().replicate<Settler>("settler", settlerFields());
    client.replica().replicate<Inventory>("inventory", inventoryFields());
    client.replica().replicate<Base>("base", baseFields());
    client.replica().replicate<Standings>("standings", standingsFields());
    client.message<Say>("say", sayFields());
    client.message<Chat>("chat", chatFields());
    client.onMessage<Chat>(
        [this, &client](const Chat& chat) { heard[&client].push_back(chat.name + ": " + chat.text); });
    client.setInput(Controls{.stop = true});
    options.match = "frontier";
    return server.join(client, options);
  }

  template <class T>
  T& onServer(const mw::Client& client) {
    return server.matchOf(client).world().get<T>(server.playerOf(client).entity());
  }

  static const mw::ReplicaEntity* pilotOf(const mw::Client& owner, const mw::Client& seenBy) {
    for (const mw::ReplicaEntity* entity : seenBy.replica().entities()) {
      if (entity->owner() == owner.session().player) return entity;
    }
    return nullptr;
  }

  int teamOf(const mw::Client& client) { return static_cast<int>(server.playerOf(client).team()); }

  std::map<const mw::Client*, std::vector<std::string>> heard;
  mw::Game game = wholeGame();
  mw::testing::TestServer server{game, {.link = {.delay = 10ms}}};
};

TEST_F(FrontierMatch, PlayersFillTheSmallestTeamAndAPartyStaysTogether) {
  mw::Client& leader = join({.partySize = 2});
  mw::Client& second = join();
  mw::Client& mate = join({.party = leader.joinReply().party});
  mw::Client& third = join();
  EXPECT_THAT((std::array{teamOf(leader), teamOf(mate), teamOf(second), teamOf(third)}),
              ElementsAre(1, 1, 2, 3));
  EXPECT_EQ(pilotOf(third, third)->get<Settler>().team, 3);
}

TEST_F(FrontierMatch, ATeamSeesItsBaseFromAnywhereAndNeverAnothers) {
  mw::Client& client = join();
  server.matchOf(client).world().query<Place, const Base>().each(
      [](Place& at, const Base& base) { at = base.team == 1 ? Place{990, 990} : Place{20, 20}; });
  onServer<Place>(client) = {10, 10};
  server.run(200ms);
  std::vector<int> seen;
  client.replica().each<Base>([&](const mw::ReplicaEntity&, const Base& base) { seen.push_back(base.team); });
  EXPECT_THAT(seen, ElementsAre(1));
}

TEST_F(FrontierMatch, APlayerSeesTheDronesWithinItsRadius) {
  mw::Client& client = join();
  server.setLink(client, {.delay = 50ms, .loss = 0.05});
  onServer<Place>(client) = {500, 500};
  server.run(1s);
  ASSERT_TRUE(server.host().pause(client.session().matchId));
  server.run(500ms);

  const Place centre = onServer<Place>(client);
  const auto distance = [&](const Place& at) { return std::hypot(at.x - centre.x, at.y - centre.y); };
  int drones = 0, near = 0, seenNear = 0;
  server.matchOf(client).world().query<const Place, mw::With<Drone>>().each([&](const Place& at) {
    ++drones;
    near += distance(at) < sightRadius - 0.1;
  });
  client.replica().each<Place, Drone>([&](const mw::ReplicaEntity&, const Place& at, Drone) {
    EXPECT_LT(distance(at), sightRadius * 1.1 + 0.1);
    seenNear += distance(at) < sightRadius - 0.1;
  });
  EXPECT_EQ(drones, 10'000);
  EXPECT_NEAR(near, 200, 50);
  EXPECT_EQ(seenNear, near);
  EXPECT_EQ(client.replica().stats().desyncs, 0U);
}

TEST_F(FrontierMatch, NeighboursSeeNamesButNoInventory) {
  mw::Client& ann = join({.name = "Änn <b>"});
  mw::Client& nameless = join();
  onServer<Place>(ann) = {100, 100};
  onServer<Place>(nameless) = {900, 900};
  server.run(200ms);
  EXPECT_EQ(pilotOf(ann, nameless), nullptr);

  onServer<Place>(nameless) = {130, 100};
  onServer<Inventory>(ann).items = {{Salvage::Chip, maxStack}};
  server.run(200ms);
  ASSERT_TRUE(pilotOf(ann, nameless) && pilotOf(nameless, ann));
  EXPECT_EQ(pilotOf(ann, nameless)->get<Settler>().name, "Änn <b>");
  EXPECT_EQ(pilotOf(nameless, ann)->get<Settler>().name, "Pilot 2");
  EXPECT_FALSE(pilotOf(ann, nameless)->has<Inventory>());
  EXPECT_EQ(pilotOf(ann, ann)->get<Inventory>().items.at(0).count, maxStack);
}

TEST_F(FrontierMatch, SalvageFillsTheInventoryAndScoresAtTheBase) {
  mw::Client& client = join();
  mw::World& world = server.matchOf(client).world();
  world.query<Place, const Base>().each([](Place& at, const Base&) { at = {900, 900}; });
  onServer<Place>(client) = {100, 100};
  int gathered = 0;
  world.query<Place, mw::With<Drone>>().each([&](Place& at) {
    if (++gathered <= 100) at = {100, 100};
  });
  server.run(400ms);
  const Inventory carried = pilotOf(client, client)->get<Inventory>();
  ASSERT_EQ(carried.items.size(), salvageKinds);
  for (const Stack& stack : carried.items) EXPECT_EQ(stack.count, maxStack);
  EXPECT_EQ(world.entityCount(), 10'000U + teamCount + 1);

  const int before = world.get<Standings>().scores[0];
  onServer<Place>(client) = {900, 900};
  server.run(200ms);
  EXPECT_THAT(pilotOf(client, client)->get<Inventory>().items, IsEmpty());
  EXPECT_THAT(client.replica().state().get<Standings>().scores,
              ElementsAre(::testing::Ge(before + 3 * maxStack), 0, 0, 0));
}

TEST_F(FrontierMatch, ChatReachesAllOrOneTeamUnderTheSendersName) {
  mw::Client& ann = join({.partySize = 2, .name = "Ann"});
  mw::Client& mate = join({.party = ann.joinReply().party});
  mw::Client& rival = join();
  ann.send(Say{"hello"});
  ann.send(Say{""});
  ann.send(Say{"go north", true});
  server.run(200ms);
  EXPECT_THAT(heard[&ann], ElementsAre("Ann: hello", "Ann: go north"));
  EXPECT_EQ(heard[&mate], heard[&ann]);
  EXPECT_THAT(heard[&rival], ElementsAre("Ann: hello"));
}

TEST_F(FrontierMatch, AFloodOfChatIsCutToItsBurst) {
  mw::Client& loud = join();
  for (int line = 0; line < 30; ++line) loud.send(Say{"spam"});
  server.run(200ms);
  EXPECT_EQ(heard[&loud].size(), 5U);
}

}  // namespace
}  // namespace arena
