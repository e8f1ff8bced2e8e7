// What a C++ game holds when a resume brings another schema. transcripts/restarting.txt has the rest.
#include <gmock/gmock.h>

#include <set>

#include "client/scripted_server.hpp"
#include "matchwood/client/interpolation.hpp"

namespace carts {
namespace {

using testing::Contains;
using testing::StartsWith;

struct Headline {
  std::uint8_t n = 0;
};

class RebuiltServer : public ::testing::Test {
 protected:
  RebuiltServer() {
    client.replica().replicate<Cart>("cart", {mw::field("x", &Cart::x)});
    client.input<Push>("push", {mw::field("dx", &Push::dx), mw::field("fire", &Push::fire)});
    client.message<Headline>("news", {mw::field("n", &Headline::n)});
    client.onRefused(
        [this](const std::string& type, const std::string& /*why*/) { refused.push_back(type); });
    client.join({.match = "carts"});
    admit(false);
  }

  void run(int frames) {
    for (; frames > 0; --frames) server->runFrame(client);
  }
  void admit(bool resumed) {
    server->reply();
    run(2);
    server->welcome();
    server->greet({.match = "carts", .resumed = resumed});
    run(20);
  }
  void restart(bool breaking = false) {
    server->drop();
    server->rebuild(breaking);
    run(1);
    admit(true);
  }

  std::shared_ptr<ScriptedServer> server = std::make_shared<ScriptedServer>();
  mw::Client client{optionsFor(server)};
  std::vector<std::string> refused;
};

TEST_F(RebuiltServer, DeclaredTypesAreMatchedAgainAndTheInputHolds) {
  client.setInput(Push{1});
  restart();
  EXPECT_FALSE(client.session().reconcile);
  std::vector<float> places;
  client.replica().each<Cart>([&](const mw::ReplicaEntity&, const Cart& cart) { places.push_back(cart.x); });
  EXPECT_THAT(places, testing::ElementsAre(testing::AllOf(testing::Ge(1), testing::Le(10))));
}

TEST_F(RebuiltServer, ARecordFromBeforeIsSentUnlessItsTypeHasChanged) {
  mw::Record say = client.newMessage("say");
  mw::Record buy = client.newMessage("buy");
  restart();
  restart();
  say["n"].setInteger(7);
  EXPECT_TRUE(client.sendRecord(say));
  EXPECT_FALSE(client.sendRecord(buy));
  run(2);
  EXPECT_THAT(server->takeHeard(), Contains(StartsWith("say 7")));
  EXPECT_EQ(refused, std::vector<std::string>{"buy"});
}

TEST_F(RebuiltServer, AMessageThatWaitsForItsTickIsReadByItsOwnSchema) {
  mw::Interpolation view{client, {.extraDelay = std::chrono::seconds{5}}};
  restart();
  std::vector<std::pair<int, const mw::Schema*>> heard;
  view.onMessage<Headline>([&](const Headline& news) { heard.emplace_back(news.n, client.schema()); });
  server->send(mw::MessageKind::Plain, News, 0, 3);
  run(2);
  ASSERT_TRUE(heard.empty());
  const mw::Schema* before = client.schema();
  restart();
  EXPECT_THAT(heard, testing::ElementsAre(std::pair{3, before}));
}

TEST_F(RebuiltServer, OneThatNoLongerFitsEndsTheSessionWithTheCause) {
  server->goDeaf();
  client.sendRecord(client.newMessage("say"));
  restart(/*breaking=*/true);
  run(250);
  EXPECT_EQ(client.ending().reason, mw::EndReason::Incompatible);
  EXPECT_THAT(client.ending().message, testing::HasSubstr("fire"));
  EXPECT_EQ(refused, std::vector<std::string>{"say"});
}

TEST_F(RebuiltServer, TheGameMayLeaveAsItsEntitiesGo) {
  client.replica().onDespawn([this](const mw::ReplicaEntity&, mw::DespawnReason) { client.leave(); });
  restart();
  EXPECT_EQ(client.state(), mw::ClientState::Ended);
  EXPECT_EQ(client.ending().reason, mw::EndReason::Left);
}

TEST_F(RebuiltServer, WhileItIsDownTriesComeSoonAtFirstThenSeldomAndNeverInAFixedStep) {
  server->drop();
  run(1);
  std::vector<int> waits;
  while (waits.size() < 20) {
    server->reply(mw::ErrorCode::Unavailable);
    server->takeHeard();
    run(1);
    for (waits.push_back(0); server->takeHeard().empty() && waits.back() <= 1000; waits.back() += 10) run(1);
  }
  const std::set<int> first{waits.begin(), waits.begin() + 5};
  EXPECT_THAT(first, testing::Each(testing::AllOf(testing::Ge(100), testing::Le(250))));
  EXPECT_GT(first.size(), 1U);
  EXPECT_THAT(waits.back(), testing::AllOf(testing::Ge(400), testing::Le(1000)));
}

}  // namespace
}  // namespace carts
