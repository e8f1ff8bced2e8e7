// A match's scene is saved from the declarations that replicate and hash it.
#include "recording/quarry.hpp"

namespace quarry {
namespace {

struct Diary {
  std::vector<std::string> lines;
};
struct Weather {
  double wind = 0;
};
struct Footprints {
  int count = 0;
};
struct Chest {
  int gold = 0;
  int combination = 0;
};
/// It can be replicated, though it has neither a default nor an assignment.
struct Statue {
  explicit Statue(int tall) : height(tall) {}
  int height;
  const int plinth = 1;
};

auto refusedWith(const char* words) { return testing::ThrowsMessage<std::exception>(HasSubstr(words)); }

void declareForSaving(mw::Game& game) {
  game.save<Diary>("diary", {mw::field("lines", &Diary::lines)});
  game.saveState<Weather>("weather", {mw::field("wind", &Weather::wind)});
}

/// The quarry with more declarations, and one player in it.
struct Played {
  explicit Played(const std::function<void(mw::Game&)>& declare = declareForSaving, std::uint64_t seed = 1)
      : game(makeGame({.declareFirst = declare})), server(game, {.seed = seed}) {}

  mw::Game game;
  mw::testing::TestServer server;
  mw::Client& client = server.join({.match = "quarry", .name = "Ann"});
  mw::Match& match = server.matchOf(client);
  mw::World& world = match.world();
};

template <class T>
mw::Entity onlyWith(mw::World& world) {
  std::vector<mw::Entity> found;
  world.query<const T>().each([&](mw::Entity entity, const T&) { found.push_back(entity); });
  EXPECT_EQ(found.size(), 1U);
  return found.at(0);
}

TEST(SavedMatch, NeedsNoSecondDeclaration) {
  Played first;
  mw::Match& match = first.match;
  const mw::Entity digger = first.server.playerOf(first.client).entity();
  first.world.get<Spot>(digger).x = 0.125F;  // finer than it travels
  first.world.get<Notes>(digger).shoved = first.world.spawn(Marked{}, Diary{{"dug"}}, mw::Team{mw::TeamId{2}},
                                                            mw::Visibility{mw::Audience::Team, true});
  first.world.get<Ledger>().sum = 77;
  first.world.bindResource(Weather{2.5});
  const std::vector<std::uint8_t> bytes = mw::serializerFor(match).save();

  Played second{declareForSaving, 2};
  mw::serializerFor(second.match).load(bytes);
  mw::World& world = second.world;
  const mw::Entity loaded = onlyWith<Spot>(world);
  const mw::Entity stash = onlyWith<Diary>(world);
  EXPECT_EQ(world.get<Spot>(loaded).x, 0.125F);
  EXPECT_EQ(world.get<Notes>(loaded).shoved, stash);
  EXPECT_FALSE(world.has<mw::Owner>(loaded)) << "its id means another player here";
  EXPECT_TRUE(world.has<Dig>(loaded) && world.has<Marked>(stash));
  EXPECT_THAT(world.get<Diary>(stash).lines, ElementsAre("dug"));
  EXPECT_EQ(world.get<mw::Team>(stash).id, mw::TeamId{2});
  EXPECT_EQ(world.get<mw::Visibility>(stash).audience, mw::Audience::Team);
  EXPECT_EQ(world.get<Ledger>().sum, 77U);
  EXPECT_EQ(world.get<Weather>().wind, 2.5);

  mw::serializerFor(match).load(bytes);
  EXPECT_EQ(first.world.get<mw::Owner>(onlyWith<Spot>(first.world)).player,
            first.server.playerOf(first.client).id());

  second.server.playerOf(second.client).control(loaded);
  (*second.client.inputRecord())["dx"].setInteger(3);
  second.server.run(1s);
  ASSERT_EQ(second.client.replica().entities().size(), 1U);
  EXPECT_GT((*second.client.replica().entities()[0])["spot"]["x"].number(), 50);
}

TEST(SavedMatch, JoinsTheMembersOfATypeThatIsDeclaredTwice) {
  Played played{[](mw::Game& game) {
    game.replicate<Chest>("chest", {mw::field("gold", &Chest::gold)});
    game.hash<Chest>("lock", {mw::field("combination", &Chest::combination)});
  }};
  played.world.spawn(Chest{5, 1234});
  mw::SceneSerializer serializer = mw::serializerFor(played.match);
  serializer.load(serializer.save());
  const Chest& chest = played.world.get<Chest>(onlyWith<Chest>(played.world));
  EXPECT_EQ(std::pair(chest.gold, chest.combination), std::pair(5, 1234));
}

TEST(SavedMatch, LeavesOutWhatIsSkippedThoughTheGameDeclaresIt) {
  Played played;
  mw::Match& match = played.match;
  const std::vector<std::uint8_t> withOwners = mw::serializerFor(match).save();
  played.world.spawn(Footprints{});
  EXPECT_THAT([&] { (void)mw::serializerFor(match).save(); }, refusedWith("Footprints"));

  mw::SceneSerializer serializer = mw::serializerFor(match);
  serializer.skip<Footprints, mw::Owner>();
  for (const std::vector<std::uint8_t>& bytes : {serializer.save(), withOwners}) {
    serializer.load(bytes);
    EXPECT_FALSE(played.world.has<mw::Owner>(onlyWith<Spot>(played.world)));
  }
}

TEST(SavedMatch, NamesATypeThatCouldNotBeLoaded) {
  Played played{
      [](mw::Game& game) { game.replicate<Statue>("statue", {mw::field("tall", &Statue::height)}); }};
  mw::SceneSerializer serializer = mw::serializerFor(played.match);
  EXPECT_THAT([&] { (void)serializer.save(); },
              refusedWith("\"statue\": loading needs a default constructor"));
  serializer.skip<Statue>();
  serializer.load(serializer.save());
  EXPECT_EQ(played.world.entityCount(), 1U);
}

TEST(SavedMatch, RefusesADeclarationThatWouldLoseData) {
  mw::Game game = makeGame();
  EXPECT_THAT([&] { game.save<Diary>("diary"); }, refusedWith("no fields"));
  EXPECT_THAT([&] { game.save<Diary>("spot", {mw::field("lines", &Diary::lines)}); }, refusedWith("twice"));
}

TEST(SavedMatch, CannotUseTheRootsSerializerInItsSetUp) {
  const std::vector<std::uint8_t> empty = [] {
    mw::World nothing;
    return mw::SceneSerializer{nothing}.save();
  }();
  mw::Game game = makeGame({.setUp = [&](mw::Match& match) {
    EXPECT_THAT([&] { match.world().get<mw::SceneSerializer>().load(empty); }, refusedWith("bindResource"));
  }});
  mw::World* root = nullptr;
  game.onStart([&](mw::World& world) {
    root = &world;
    world.bindResource<mw::SceneSerializer>();
    world.spawn(Marked{});
  });
  mw::testing::TestServer server{game};
  server.join({.match = "quarry"});
  EXPECT_EQ(root->entityCount(), 1U);
}

using RecordingWithSavedTypes = WithFolder;

TEST_F(RecordingWithSavedTypes, DoesNotHashThem) {
  const mw::ReplayReport report =
      mw::replayFile(makeGame({.declareFirst = declareForSaving,
                               .setUp = [](mw::Match& match) { match.world().bindResource(Weather{1}); }}),
                     record(10));
  EXPECT_EQ(report.result, Result::Agreed);
  EXPECT_THAT(report.uncompared, ElementsAre());
}

}  // namespace
}  // namespace quarry
