#include "host/dots.hpp"

namespace dots {
namespace {

struct Ping {
  int value = 0;
};
struct Buy {
  int price = 0;
};
struct Receipt {
  int left = 0;
};
struct Poke {  // on the server
  mw::Entity target;
};
struct Poked {  // on a client
  mw::NetId target{};
};

struct Messages : DotsTest {
  Messages() {
    const mw::Fields<Ping> ping{mw::field("value", &Ping::value)};
    const mw::Fields<Buy> buy{mw::field("price", &Buy::price).range(0, 100)};
    const mw::Fields<Receipt> receipt{mw::field("left", &Receipt::left)};
    game.message<Ping>("ping", ping, {.reliable = false, .perSecond = 1000, .fromSpectators = true});
    game.message<Poke>("poke", {mw::field("target", &Poke::target)});
    game.request<Buy, Receipt>("buy", buy, receipt);
    declareMore = [=](mw::Client& client) {
      client.message<Ping>("ping", ping);
      client.message<Poked>("poke", {mw::field("target", &Poked::target)});
      client.request<Buy, Receipt>("buy", buy, receipt);
    };
  }

  Strings& listen(mw::Client& client) {
    Strings& texts = inboxes[&client];
    client.onMessage<Chat>([&texts](const Chat& chat) { texts.push_back(chat.text); });
    return texts;
  }
  void buy(mw::Client& client, int price) {
    client.ask<Receipt>(Buy{price}, [this](const mw::Outcome<Receipt>& receipt) {
      answers.push_back(receipt ? std::to_string(receipt->left) : receipt.error().message);
    });
  }
  static void echoChat(mw::Match& match) {
    match.onMessage<Chat>(
        [&match](mw::Player& from, const Chat& chat) { match.sendToAll(Chat{from.name() + chat.text}); });
  }

  std::map<const mw::Client*, Strings> inboxes;
  Strings answers;
};

TEST_F(Messages, ReliableOnesArriveOnceAndInOrderOverABadLink) {
  options.link = {.delay = 50ms, .jitter = 30ms, .loss = 0.3, .duplication = 0.1, .reordering = 0.1};
  addType("dots", {}, echoChat);
  mw::Client& ann = join("a");
  const Strings& heard = listen(join("b"));
  Strings said;
  for (int count = 0; count < 100; ++count) {
    ASSERT_TRUE(ann.send(Chat{std::to_string(count)}));
    said.push_back("a" + std::to_string(count));
    server().run(100ms);
  }
  server().run(5s);
  EXPECT_EQ(heard, said);
}

TEST_F(Messages, UnreliableOnesAreSentOnceAndCarryTheirTick) {
  std::uint64_t shownTick = 0, sentAt = 0, toldTick = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Ping>([&](mw::Player& from, const Ping& ping, std::uint64_t tick) {
      shownTick = tick;
      sentAt = match.tick();
      from.send(Ping{ping.value + 1});
    });
  });
  mw::Client& ann = join("ann");
  std::vector<int> values;
  ann.onMessage<Ping>([&](const Ping& ping, std::uint64_t tick) {
    values.push_back(ping.value);
    toldTick = tick;
  });
  server().uplink(ann).blackout(server().now(), server().now() + 100ms);
  ann.send(Ping{1});
  server().run(1s);
  ann.setViewTick(33);
  ann.send(Ping{5});
  server().run(1s);
  EXPECT_EQ(values, std::vector{6});
  EXPECT_EQ(shownTick, 33U);
  EXPECT_EQ(toldTick, sentAt);
}

TEST_F(Messages, GoToOnePlayerATeamOrAllButNotToLaterArrivals) {
  addType("dots", {.snapshotInterval = 60}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.send(Chat{"hello " + player.name()}); });
  });
  mw::Client &ann = addClient(), &bob = addClient(), &cy = addClient();
  const Strings &toAnn = listen(ann), &toBob = listen(bob), &toCy = listen(cy);
  server().join(ann, {.match = "dots", .name = "ann"});
  server().join(bob, {.match = "dots", .name = "bob"});
  server().playerOf(bob).setTeam(mw::TeamId{1});
  server().matchOf(ann).sendToTeam(mw::TeamId{1}, Chat{"team"});
  server().matchOf(ann).sendToAll(Chat{"all"});
  server().tick(4);
  EXPECT_EQ(toAnn, (Strings{"hello ann", "all"}));
  EXPECT_EQ(toBob, (Strings{"hello bob", "team", "all"}));
  server().join(cy, {.match = "dots", .name = "cy"});
  EXPECT_EQ(toCy, Strings{"hello cy"});
}

TEST_F(Messages, AboutAnEntityReachOnlyThoseWhoSeeItAndNameNothingHidden) {
  mw::Client& ann = join("ann");
  mw::Client& bob = join("bob");
  const Strings &toAnn = listen(ann), &toBob = listen(bob);
  std::map<std::string, mw::NetId> poked;
  ann.onMessage<Poked>([&](const Poked& poke) { poked["ann"] = poke.target; });
  bob.onMessage<Poked>([&](const Poked& poke) { poked["bob"] = poke.target; });

  mw::Match& match = server().matchOf(ann);
  const mw::Entity mine = server().playerOf(ann).spawn(Position{}, mw::Visibility{mw::Audience::Owner});
  match.sendAbout(mine, Chat{"armed"});
  match.sendToAll(Poke{mine});
  server().run(200ms);
  EXPECT_EQ(poked.at("ann"), server().netIdOf(match, mine));
  EXPECT_EQ(poked.at("bob"), mw::NetId::None);

  match.sendAbout(mine, Chat{"boom"});
  match.world().despawn(mine);
  server().run(200ms);
  EXPECT_EQ(toAnn, (Strings{"armed", "boom"}));
  EXPECT_EQ(toBob, Strings{});
}

TEST_F(Messages, AboutANewEntityArriveThoughOthersAreKickedOrMovedInThatTick) {
  addType("dots", {.snapshotInterval = 30});
  addType("lobby");
  mw::Client &ann = join("ann"), &bob = join("bob"), &cy = join("cy");
  const Strings &toAnn = listen(ann), &toBob = listen(bob), &toCy = listen(cy);
  std::vector<mw::NetId> named, poked;
  ann.onMessage<Poked>([&](const Poked& poke) { poked.push_back(poke.target); });

  mw::Match& match = server().matchOf(ann);
  const auto bury = [&](const mw::Client& client) -> mw::Player& {
    mw::Player& player = server().playerOf(client);
    const mw::Entity grave = match.world().spawn(Position{});
    match.sendAbout(grave, Chat{"here lies " + player.name()});
    match.sendToAll(Poke{grave});
    match.sendToAll(Chat{"bye " + player.name()});
    named.push_back(server().netIdOf(match, grave));
    return player;
  };
  bury(bob).kick("out");
  server().run(200ms);
  bury(cy).moveTo({.match = "lobby"});
  server().run(200ms);

  EXPECT_EQ(toAnn, (Strings{"here lies bob", "bye bob", "here lies cy", "bye cy"}));
  EXPECT_EQ(poked, named);
  EXPECT_EQ(toBob, (Strings{"here lies bob", "bye bob"}));
  EXPECT_EQ(toCy, (Strings{"here lies bob", "bye bob", "here lies cy", "bye cy"}));
}

TEST_F(Messages, AClientCanNameOnlyLiveEntitiesThatItSees) {
  options.link = {.delay = 100ms};
  std::vector<mw::Entity> targets;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Poke>([&](mw::Player&, const Poke& poke) { targets.push_back(poke.target); });
  });
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  const mw::Entity seen = match.world().spawn(Position{});
  const mw::Entity hidden = match.world().spawn(Position{}, mw::Visibility{mw::Audience::Nobody});
  server().run(500ms);
  const mw::NetId seenId = server().netIdOf(match, seen);
  ann.send(Poked{seenId});
  ann.send(Poked{server().netIdOf(match, hidden)});
  server().run(500ms);

  ann.send(Poked{seenId});
  match.world().despawn(seen);
  ASSERT_EQ(match.world().spawn(Position{}).index(), seen.index());
  server().run(500ms);

  ann.send(Poked{ann.replica().entities().front()->id()});
  match.world().reset(mw::RemovalReason::SceneReplace);
  match.world().spawnMany(10, Position{});
  server().run(500ms);
  EXPECT_EQ(targets, (std::vector<mw::Entity>{seen, {}, {}, {}}));
}

TEST_F(Messages, ARequestIsAnsweredAtOnceOrLaterOrRefusedOrTimesOut) {
  addType("shop", {}, [](mw::Match& match) {
    match.onRequest<Buy>([](mw::Player&, const Buy& order) { return Receipt{100 - order.price}; });
  });
  addType("bank", {}, [](mw::Match& match) {
    match.onRequest<Buy>([&match](mw::Player&, const Buy& order, const mw::Reply& reply) {
      if (order.price == 0) return;
      if (order.price > 50) return reply.refuse("too dear");
      match.startJob([] { return std::string{"42"}; },
                     [reply](const mw::JobResult& result) { reply.send(Receipt{std::stoi(result.text)}); });
    });
  });
  addType("dots");
  buy(addClient(), 1);
  buy(join("ann", {.match = "shop"}), 30);
  mw::Client& bob = join("bob", {.match = "bank"});
  for (const int price : {0, 10, 90}) buy(bob, price);
  server().run(1s);
  buy(join("cy"), 1);
  server().run(10s);
  buy(bob, 0);
  bob.leave();
  server().run(1s);
  EXPECT_EQ(answers,
            (Strings{"the client is not in a match", "70", "too dear", "42", "this match does not take it",
                     "no answer came in time", "the session ended before the answer came"}));
}

TEST_F(Messages, OverTheRateLimitNeverReachTheGameAndTheSenderIsTold) {
  int handled = 0, refused = 0;
  addType("dots", {},
          [&](mw::Match& match) { match.onMessage<Chat>([&](mw::Player&, const Chat&) { ++handled; }); });
  mw::Client& ann = join("ann");
  ann.onRefused([&](const std::string& name, const std::string& reason) {
    refused += name == "chat" && reason == "over the rate limit" ? 1 : 0;
  });
  for (int count = 0; count < 100; ++count) ann.send(Chat{"spam"});
  server().run(1s);
  EXPECT_EQ(handled, 40);
  EXPECT_EQ(refused, 60);
  ann.send(Chat{"later"});
  server().run(1s);
  EXPECT_EQ(handled, 41);
}

TEST_F(Messages, TheLastWordsBeforeAKickACloseOrALeaveArrive) {
  options.link = {.delay = 40ms, .loss = 0.2};
  addType("dots", {}, echoChat);
  mw::Client &ann = join("ann"), &bob = join("bob"), &cy = join("cy");
  const Strings &toAnn = listen(ann), &toBob = listen(bob);
  cy.send(Chat{" bye"});
  cy.leave();
  server().run(2s);
  EXPECT_EQ(events.back(), "left cy");

  server().playerOf(ann).send(Chat{"out"});
  server().playerOf(ann).kick("rude");
  EXPECT_EQ(endOf(ann), "kicked");
  server().matchOf(bob).sendToAll(Chat{"bob wins"});
  server().matchOf(bob).close("game over");
  EXPECT_EQ(endOf(bob), "finished");
  EXPECT_EQ(toAnn, (Strings{"cy bye", "out"}));
  EXPECT_EQ(toBob, (Strings{"cy bye", "bob wins"}));
  EXPECT_EQ(ann.ending().message, "rude");
  EXPECT_EQ(bob.ending().message, "game over");
}

TEST_F(Messages, FiftyKilobytesArriveWithinTheBudgetsSecondAfterSeventyThousandPackets) {
  addType("dots", {.snapshotInterval = 1}, echoChat);
  mw::Client& ann = join("");
  const Strings& heard = listen(ann);
  ASSERT_TRUE(server().runUntil([&] { return ann.linkStats().packetsSent > 70'000; }, 1h));
  ann.send(Chat{std::string(50'000, 'z')});
  ASSERT_TRUE(server().runUntil([&] { return !heard.empty(); }, 1s));
  EXPECT_EQ(heard.front(), std::string(50'000, 'z'));

  ann.setInput(Steer{1});
  server().run(1500ms);
  EXPECT_GT(shownX(ann, ann), 150) << "a move after 140,000 quiet ticks should arrive too";
}

TEST_F(Messages, CanBeSentAndReadByName) {
  addType("dots", {}, echoChat);
  mw::Client& bot = server().join({.match = "dots", .name = "bot "});
  Strings heard;
  bot.onMessage(
      [&](const mw::Record& message, std::uint64_t) { heard.emplace_back(message["text"].text()); });
  mw::Record chat = bot.newMessage("chat");
  chat["text"].setText("beep");
  EXPECT_TRUE(bot.sendRecord(chat));
  server().run(200ms);
  EXPECT_EQ(heard, Strings{"bot beep"});
  EXPECT_THROW(static_cast<void>(bot.newMessage("shout")), std::invalid_argument);
  EXPECT_THROW(bot.sendRecord(bot.newMessage("buy_reply")), std::invalid_argument);
}

TEST_F(Messages, ASpectatorTakesNoSeatSteersNothingAndSeesOnlyWhatItIsAllowed) {
  int pings = 0;
  addType("dots", {.seats = 1, .spectators = 1}, [&](mw::Match& match) {
    echoChat(match);
    match.onMessage<Ping>([&](mw::Player&, const Ping&) { ++pings; });
    match.world().spawn(Position{1, 1});
    match.world().spawn(Position{2, 2}, mw::Team{mw::TeamId{1}}, mw::Visibility{mw::Audience::Team});
    match.setRule([&match](const mw::Player& viewer, mw::Entity entity) {
      return !viewer.isSpectator() || match.world().get<Position>(entity).x != 1;
    });
  });
  addType("secret");
  EXPECT_EQ(refusal({.match = "dots", .spectate = true}), "not_found");
  EXPECT_EQ(refusal({.match = "secret", .spectate = true}), "refused");
  mw::Client& ann = join("ann");
  mw::Client& fan = join("fan", {.match = "dots", .spectate = true});
  EXPECT_EQ(refusal({.matchId = ann.session().matchId, .spectate = true}), "match_full");
  EXPECT_EQ(ann.replica().entities().size(), 2U);
  EXPECT_EQ(fan.replica().entities().size(), 1U);
  EXPECT_EQ(fan.inputRecord(), nullptr);

  const Strings& heard = listen(fan);
  fan.send(Chat{" hints"});
  fan.send(Ping{});
  ann.send(Chat{" waves"});
  server().playerOf(fan).setTeam(mw::TeamId{1});
  server().run(500ms);
  EXPECT_EQ(heard, Strings{"ann waves"});
  EXPECT_EQ(pings, 1);
  EXPECT_EQ(fan.replica().entities().size(), 2U);

  ann.leave();
  EXPECT_EQ(endOf(fan), "empty");
  EXPECT_EQ(events, (Strings{"join ann", "left ann"}));
}

TEST_F(Messages, AWrongDeclarationOrUseNamesTheMessage) {
  struct Notice {};
  struct Long {
    std::string text;
  };
  const auto faultOf = [](const std::function<void()>& action) -> std::string {
    try {
      action();
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "no fault";
  };
  EXPECT_EQ(faultOf([&] { game.message<Notice>("chat"); }), R"("chat" is declared twice)");
  EXPECT_EQ(faultOf([&] { game.message<Chat>("talk", chatFields); }),
            R"("talk" has the C++ type of "chat": each message needs its own)");
  EXPECT_TRUE(faultOf([&] {
                game.message<Long>("long", {mw::field("text", &Long::text).maxBytes(2000)},
                                   {.reliable = false});
              }).ends_with("an unreliable message takes at most 1000"));
  EXPECT_EQ(faultOf([&] { addType("none", {.seats = 0}); }), R"("none" needs from 1 to 65535 seats)");
  game.message<Notice>("notice", {}, {.from = mw::Sender::Server});
  mw::Match& match = server().matchOf(join("ann"));
  EXPECT_EQ(faultOf([&] { match.onMessage<Notice>([](mw::Player&, const Notice&) {}); }),
            R"(the message "notice" is declared as only from the server)");
  EXPECT_EQ(faultOf([&] { match.sendToAll(Buy{}); }),
            R"(the message "buy" is declared as only from clients)");
}

}  // namespace
}  // namespace dots
