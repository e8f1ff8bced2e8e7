// A message costs what it holds, and not what its type allows.
#include "host/dots.hpp"
#include "matchwood/client/interpolation.hpp"
#include "support/heap.hpp"

namespace dots {
namespace {

/// The most bytes that are held while 16 clients send 40 short messages each, and each is echoed.
std::int64_t bytesHeldByBurst(std::uint32_t maxBytes) {
  const mw::Fields<Chat> fields{mw::field("text", &Chat::text).maxBytes(maxBytes)};
  mw::Game game{"echo"};
  game.message<Chat>("chat", fields);
  game.match("echo", {.seats = 16}, [](mw::Match& match) {
    match.onMessage<Chat>([](mw::Player& from, const Chat& chat) { from.send(chat); });
  });
  TestServer server{game};
  std::vector<mw::Client*> clients;
  std::vector<std::unique_ptr<mw::Interpolation>> views;
  int echoes = 0;
  std::int64_t most = 0;
  for (int count = 0; count < 16; ++count) {
    mw::Client& client = *clients.emplace_back(&server.addClient());
    client.message<Chat>("chat", fields);
    // Its messages wait until their tick is shown.
    views.emplace_back(std::make_unique<mw::Interpolation>(client))
        ->onMessage([&](const mw::Record& chat, std::uint64_t /*tick*/) {
          echoes += chat["text"].text() == "hello" ? 1 : 0;
          most = std::max(most, heap::liveBytes());
        });
    server.join(client, {.match = "echo"});
  }
  server.run(1s);
  const std::int64_t before = heap::liveBytes();
  for (mw::Client* client : clients) {
    for (int count = 0; count < 40; ++count) client->send(Chat{"hello"});
  }
  server.run(1s);
  EXPECT_EQ(echoes, 640);
  return most - before;
}

TEST(MessageCost, ShortMessagesOfALargeTypeHoldWhatThoseOfASmallOneDo) {
  const std::int64_t small = bytesHeldByBurst(16), large = bytesHeldByBurst(240'000);
  RecordProperty("small", std::to_string(small));
  RecordProperty("large", std::to_string(large));
  // Room for one message at each of four places in the thread, and for the one that is being shown.
  EXPECT_LT(large, small + 5 * 250'000);
}

}  // namespace
}  // namespace dots
