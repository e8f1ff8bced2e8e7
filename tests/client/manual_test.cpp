// The code that docs/matches.md, docs/clients.md and docs/testing.md show.
#include <gtest/gtest.h>

#include <matchwood/testing/test_server.hpp>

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

}  // namespace
}  // namespace manual
