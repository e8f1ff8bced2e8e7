// Code that the manual shows.
#include <gtest/gtest.h>

#include <matchwood/client/interpolation.hpp>
#include <matchwood/client/prediction.hpp>
#include <matchwood/server/recording.hpp>
#include <matchwood/testing/test_server.hpp>
#include <random>
#include <set>

namespace manual {
namespace {

namespace mw = matchwood;
using namespace std::chrono_literals;

struct Position {
  float x = 0;
};
struct Steer {
  float dx = 0;
};
struct Chat {
  std::string text;
};
struct Buy {
  int price = 0;
};
struct Receipt {
  int left = 0;
};

const mw::Fields<Position> positionFields{mw::field("x", &Position::x).range(0, 1000).step(0.01)};
const mw::Fields<Steer> steerFields{mw::field("dx", &Steer::dx).range(-1, 1)};
const mw::Fields<Chat> chatFields{mw::field("text", &Chat::text).maxBytes(200)};
const mw::Fields<Buy> buyFields{mw::field("price", &Buy::price).range(0, 100)};
const mw::Fields<Receipt> receiptFields{mw::field("left", &Receipt::left)};

void addTalk(mw::Match& match) {
  match.onMessage<Chat>([&match](mw::Player& from, const Chat& chat) {
    match.sendToAll(Chat{from.name() + ": " + chat.text});
  });
  match.onRequest<Buy>([](mw::Player&, const Buy& buy) { return Receipt{100 - buy.price}; });
}

mw::Game makeGame() {
  mw::Game game{"dots"};
  game.replicate<Position>("position", positionFields);
  game.input<Steer>(steerFields);
  game.message<Chat>("chat", chatFields, {.perSecond = 2, .burst = 5});
  game.request<Buy, Receipt>("buy", buyFields, receiptFields);
  game.match("dots", {.seats = 8}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(Position{100}); });
    match.world().registerSystem([](mw::Query<Position, const Steer> dots) {
      dots.each([](Position& at, const Steer& steer) { at.x += steer.dx; });
    });
    addTalk(match);
  });
  return game;
}

TEST(Dots, MoveOverABadLink) {
  const mw::Game game = makeGame();
  mw::testing::TestServer server{game, {.link = {.delay = 50ms, .jitter = 20ms, .loss = 0.05}}};
  mw::Client& client = server.addClient();
  client.replica().replicate<Position>("position", positionFields);
  client.input<Steer>(steerFields);
  server.join(client, {.match = "dots"});

  client.setInput(Steer{1});
  server.run(2s);
  EXPECT_GT(client.replica().entities()[0]->get<Position>().x, 200);
}

[[maybe_unused]] void play(void (*draw)(const Position&)) {
  mw::Client client{{.url = "http://127.0.0.1:7780"}};
  client.replica().replicate<Position>("position", positionFields);
  client.input<Steer>(steerFields);
  client.join({.match = "dots", .name = "Ann"});
  while (client.state() != mw::ClientState::Ended) {
    client.setInput(Steer{1});
    client.poll(std::chrono::steady_clock::now());
    client.replica().each<Position>([&](const mw::ReplicaEntity&, const Position& at) { draw(at); });
  }
}

TEST(Dots, TalkAndBuy) {
  const mw::Game game = makeGame();
  mw::testing::TestServer server{game};
  mw::Client& client = server.addClient();
  std::string heard;
  int coins = 0;
  client.message<Chat>("chat", chatFields);
  client.request<Buy, Receipt>("buy", buyFields, receiptFields);
  client.onMessage<Chat>([&](const Chat& chat) { heard = chat.text; });
  server.join(client, {.match = "dots", .name = "Ann"});
  client.send(Chat{"hello"});
  client.ask<Receipt>(Buy{30}, [&](const mw::Outcome<Receipt>& receipt) {
    if (receipt) coins = receipt->left;
  });
  server.run(1s);
  EXPECT_EQ(heard, "Ann: hello");
  EXPECT_EQ(coins, 70);
}

void walk(Position& at, const Steer& steer, float delta) { at.x += steer.dx * 10 * delta; }

mw::Game makeWalkingGame() {
  mw::Game game{"dots"};
  game.replicate<Position>("position", positionFields);
  game.input<Steer>(steerFields);
  game.predict<Position>();
  game.match("dots", {}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(Position{100}); });
    match.world().registerSystem([](mw::Query<Position, const Steer> dots, const mw::Time& time) {
      dots.each([&](Position& at, const Steer& steer) { walk(at, steer, time.delta); });
    });
  });
  return game;
}

TEST(Dots, OwnDotAnswersAtOnceAndAnotherMovesInEveryFrame) {
  const mw::Game game = makeWalkingGame();
  mw::testing::TestServer server{game, {.link = {.delay = 50ms}}};
  mw::Client& client = server.addClient();
  client.replica().replicate<Position>("position", positionFields);
  client.input<Steer>(steerFields);
  mw::Interpolation view{client};
  mw::Prediction<Steer, Position> own{client, [](Position& at, const Steer& steer, mw::PredictionStep& tick) {
                                        walk(at, steer, tick.delta);
                                      }};
  server.join(client, {.match = "dots"});
  (*server.join({.match = "dots"}).inputRecord())["dx"].set(1);
  server.run(2s);

  const auto nextFrame = [&] {
    server.tick();
    std::vector<float> drawn;
    const auto draw = [&](const Position& at) { drawn.push_back(at.x); };
    if (const auto at = own.shown<Position>()) draw(*at);
    view.each<Position>([&](const mw::InterpolatedEntity& dot, const Position& at) {
      if (dot.id() != own.entity()) draw(at);
    });
    return drawn;
  };
  std::vector<float> before = nextFrame();
  client.setInput(Steer{1});
  for (int frame = 0; frame < 20; ++frame) {
    const std::vector<float> after = nextFrame();
    ASSERT_EQ(after.size(), 2U);
    EXPECT_GT(after[0], before[0]);
    EXPECT_GT(after[1], before[1]);
    before = after;
  }
  EXPECT_EQ(own.stats().corrections, 0U);
}

TEST(Dots, ComeBackToTheirSeatInANewClient) {
  const mw::Game game = makeGame();
  mw::testing::TestServer server{game};
  mw::Client& client = server.addClient();
  std::string saved;
  client.onJoined([&](const mw::control::Joined& session) { saved = session.resume; });
  server.join(client, {.match = "dots"});
  const mw::PlayerId player = client.session().player;
  client.disconnect();

  mw::Client& restarted = server.addClient();
  restarted.join({.resume = saved});
  ASSERT_TRUE(server.runUntil([&] { return restarted.state() == mw::ClientState::Playing; }));
  EXPECT_EQ(restarted.session().player, player);
  EXPECT_TRUE(restarted.session().missedMessages);
}

TEST(Dots, ReplayAsTheyWereRecorded) {
  const mw::Game game = makeWalkingGame();
  const std::filesystem::path folder = testing::TempDir() + "dots-" + std::to_string(std::random_device{}());
  {
    mw::Recordings recordings{game, {.folder = folder}};
    mw::testing::TestOptions options;
    options.host.record = [&](const mw::MatchSetup& setup) { return recordings.start(setup); };
    mw::testing::TestServer server{game, options};
    (*server.join({.match = "dots"}).inputRecord())["dx"].set(1);
    server.run(2s);
  }
  const std::filesystem::path file = *std::filesystem::directory_iterator{folder};

  float furthest = 0;
  const mw::ReplayReport report = mw::replayFile(game, file, [&](mw::Match& match) {
    match.world().query<const Position>().each(
        [&](const Position& at) { furthest = std::max(furthest, at.x); });
  });
  EXPECT_EQ(report.result, mw::ReplayReport::Result::Agreed) << describe(report);
  EXPECT_NEAR(furthest, 120, 2);
  std::filesystem::remove_all(folder);
}

struct Coin {};
struct Buried {};
struct Take {
  mw::Entity coin;
};

const mw::Fields<Take> takeFields{mw::field("coin", &Take::coin)};

void guardCoins(mw::Match& match) {
  mw::World& world = match.world();
  match.setRule([&world](const mw::Player&, mw::Entity entity) { return !world.has<Buried>(entity); });
  match.onMessage<Take>([&world](mw::Player& from, const Take& take) {
    if (!world.has<Coin>(take.coin)) return;
    const float distance = world.get<Position>(take.coin).x - world.get<Position>(from.entity()).x;
    if (std::abs(distance) < 2) world.despawn(take.coin);
  });
}

TEST(Dots, SignInAndTakeOnlyCoinsInReach) {
  const std::map<std::string, std::string> usersByToken{{"k3Jx0c1V", "ann"}};
  mw::Game game{"dots"};
  game.authenticate([&usersByToken](const mw::JoinOptions& join, const mw::AuthReply& reply) {
    const auto found = usersByToken.find(join.credentials);
    if (found == usersByToken.end()) return reply.refuse("Please sign in");
    reply.accept({.userId = found->second});
  });
  game.replicate<Position>("position", positionFields);
  game.message<Take>("take", takeFields);
  game.match("dots", {}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(Position{100}); });
    match.world().spawn(Position{101}, Coin{});
    match.world().spawn(Position{150}, Coin{});
    match.world().spawn(Position{99}, Coin{}, Buried{});
    guardCoins(match);
  });
  mw::testing::TestServer server{game};
  EXPECT_EQ(server.reserve({.options = {.match = "dots"}}).error().message, "Please sign in");

  mw::Client& client = server.addClient();
  client.replica().replicate<Position>("position", positionFields);
  client.message<Take>("take", takeFields);
  server.join(client, {.match = "dots", .credentials = "k3Jx0c1V"});
  EXPECT_EQ(server.playerOf(client).info().userId, "ann");
  const auto seen = [&] {
    std::set<long> places;
    client.replica().each<Position>(
        [&](const mw::ReplicaEntity&, const Position& at) { places.insert(std::lround(at.x)); });
    return places;
  };
  EXPECT_EQ(seen(), (std::set<long>{100, 101, 150}));
  for (const mw::ReplicaEntity* entity : client.replica().entities()) client.send(Take{entity->handle()});
  server.run(1s);
  EXPECT_EQ(seen(), (std::set<long>{100, 150}));
}

}  // namespace
}  // namespace manual
