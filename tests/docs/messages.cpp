// The code that docs/messages.md shows.
#include "docs/manual.hpp"

namespace manual::messages {

struct Chat {
  std::string text;
};
struct Buy {
  int apples = 0;
};
struct Receipt {
  int coinsLeft = 0;
};

const mw::Fields<Chat> chatFields{mw::field("text", &Chat::text).maxBytes(200)};
const mw::Fields<Buy> buyFields{mw::field("apples", &Buy::apples).range(1, 99)};
const mw::Fields<Receipt> receiptFields{mw::field("coinsLeft", &Receipt::coinsLeft)};

void declare(mw::Game& game) {
  game.message<Chat>("chat", chatFields, {.perSecond = 2, .burst = 5});
  game.request<Buy, Receipt>("buy", buyFields, receiptFields);
}

void setUp(mw::Match& match) {
  match.onJoin([](mw::Player& player) { player.state = 10; });  // coins
  match.onMessage<Chat>([&match](mw::Player& from, const Chat& chat) {
    match.sendToAll(Chat{from.name() + ": " + chat.text});
  });
  match.onRequest<Buy>([](mw::Player& from, const Buy& buy, const mw::Reply& reply) {
    int& coins = std::any_cast<int&>(from.state);
    if (buy.apples > coins) return reply.refuse("You cannot afford that");
    coins -= buy.apples;
    reply.send(Receipt{coins});
  });
}

TEST(MessagesPage, AChatLineComesBackAndAPurchaseIsAnsweredOrRefused) {
  mw::Game game{"shop"};
  declare(game);
  game.match("shop", {}, setUp);
  Strings shown;
  const auto show = [&](const std::string& text) { shown.push_back(text); };
  TestServer server{game};
  mw::Client& client = server.addClient();
  client.message<Chat>("chat", chatFields);
  client.request<Buy, Receipt>("buy", buyFields, receiptFields);
  client.onMessage<Chat>([&](const Chat& chat) { show(chat.text); });
  server.join(client, {.match = "shop", .name = "Ann"});
  client.send(Chat{"hello"});
  for (int count = 0; count < 2; ++count) {
    client.ask<Receipt>(Buy{7}, [&](const mw::Outcome<Receipt>& receipt) {
      show(receipt ? std::to_string(receipt->coinsLeft) + " coins left" : receipt.error().message);
    });
  }
  server.run(1s);
  EXPECT_EQ(shown, (Strings{"Ann: hello", "3 coins left", "You cannot afford that"}));
}

}  // namespace manual::messages
