// A handler that throws refuses its own request, and nothing else.
#include <gmock/gmock.h>

#include <thread>

#include "host/dots.hpp"

namespace dots {
namespace {

using ::testing::HasSubstr;

struct Take {
  int item = 0;
};
struct Taken {
  int item = 0;
};

struct BadRequests : DotsTest {
  BadRequests() {
    const mw::Fields<Take> take{mw::field("item", &Take::item)};
    const mw::Fields<Taken> taken{mw::field("item", &Taken::item)};
    game.request<Take, Taken>("take", take, taken);
    declareMore = [=, this](mw::Client& client) {
      client.request<Take, Taken>("take", take, taken);
      client.onMessage<Chat>([this](const Chat& chat) { heard.push_back(chat.text); });
    };
  }

  void take(mw::Client& client, int item) {
    client.ask<Taken>(Take{item}, [this](const mw::Outcome<Taken>& taken) {
      answers.push_back(taken ? std::to_string(taken->item) : taken.error().message);
    });
  }
  /// A match that keeps each request's reply.
  void keepReplies() {
    addType("dots", {}, [this](mw::Match& match) {
      match.onRequest<Take>(
          [this](mw::Player&, const Take&, const mw::Reply& reply) { kept.push_back(reply); });
    });
  }

  const std::string failed = "the server could not handle it";
  Strings answers, heard;
  std::vector<mw::Reply> kept;
};

TEST_F(BadRequests, TheSecondToTakeAnItemIsRefusedAndNothingThatItQueuedHappens) {
  int jobs = 0, observed = 0;
  addType("dots", {}, [&](mw::Match& match) {
    const mw::Entity item = match.world().spawn(Position{});
    const auto cellar = match.world().createScene("cellar");
    cellar->mount();
    match.world().observe<Taken>([&](const Taken&) { ++observed; });
    match.onRequest<Take>([&, item, cellar](mw::Player& player, const Take& asked) {
      mw::World& world = match.world();
      world.commands().spawn(Position{});
      cellar->commands().spawn(Position{});
      world.commands().run([](mw::World& later) { later.events().send(Taken{}); });
      player.send(Chat{"yours"});
      match.startJob([] {}, [&](const mw::JobResult&) { ++jobs; });
      if (!world.alive(item)) match.close();
      static_cast<void>(world.get<Position>(item));
      world.commands().despawn(item);
      return Taken{asked.item};
    });
  });
  mw::Client &ann = join("ann"), &bob = join("bob");
  take(ann, 1);
  take(bob, 1);
  server().run(500ms);
  EXPECT_THAT(answers, ::testing::UnorderedElementsAre("1", failed));
  EXPECT_EQ(heard, Strings{"yours"});
  mw::World& world = server().matchOf(bob).world();
  EXPECT_EQ(world.entityCount(), 3U);
  EXPECT_EQ(world.scenes().all().front()->entityCount(), 1U);
  EXPECT_EQ(std::pair(jobs, observed), std::pair(1, 1));
  EXPECT_EQ(count(Count::HandlersFailed), 1U);
  EXPECT_TRUE(logged("the handler of \"take\" threw"));
  EXPECT_EQ(bob.state(), ClientState::Playing);
}

TEST_F(BadRequests, WhatWasQueuedBeforeAndAnswersToOthersStand) {
  int observed = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.world().observe<Taken>([&](const Taken& taken) { observed += taken.item; });
    match.onRequest<Take>([&](mw::Player&, const Take& asked, const mw::Reply& reply) {
      match.world().events().send(Taken{asked.item});
      if (asked.item == 1) return kept.push_back(reply);
      kept.front().send(Taken{1});
      reply.send(Taken{2});
      throw std::runtime_error("the deck is AKQ");
    });
  });
  mw::Client& ann = join("ann");
  server().matchOf(ann).world().pause();
  take(ann, 1);
  take(ann, 10);
  server().run(500ms);
  server().matchOf(ann).world().resume();
  server().run(100ms);
  EXPECT_EQ(answers, (Strings{"1", failed}));
  EXPECT_EQ(observed, 1);
}

TEST_F(BadRequests, AnOperatorsTypoIsAnsweredWithItsCause) {
  addType("dots", {}, [](mw::Match& match) {
    match.onCommand("gold", [](const std::string& amount) { return std::to_string(std::stoi(amount)); });
  });
  const mw::Client& ann = join("ann");
  for (const char* amount : {"lots", "100"}) {
    host().command(ann.session().matchId, "gold", amount, [this](const mw::Outcome<std::string>& result) {
      answers.push_back(result ? *result : result.error().message);
    });
  }
  server().run(100ms);
  EXPECT_THAT(answers, ::testing::ElementsAre(HasSubstr("the command \"gold\" threw: stoi"), "100"));
  EXPECT_EQ(count(Count::HandlersFailed), 1U);
  EXPECT_EQ(ann.state(), ClientState::Playing);
}

TEST_F(BadRequests, AnAdmitHookThatThrowsRefusesOnlyThatJoin) {
  addType("dots", {}, [](mw::Match& match) {
    match.onAdmit([](const mw::PlayerInfo& info) -> std::optional<std::string> {
      return info.name.at(1) == 'x' ? std::optional{"no"} : std::nullopt;
    });
  });
  const mw::Client& ann = join("ann");
  EXPECT_EQ(refusal({.matchId = ann.session().matchId, .name = "b"}), "refused");
  EXPECT_EQ(join("bob").session().matchId, ann.session().matchId);
  EXPECT_TRUE(logged("an admit hook threw"));
}

TEST_F(BadRequests, OnlyAClientThatKeepsFailingIsRemovedAndTheLogStaysShort) {
  addType("dots", {}, [](mw::Match& match) {
    match.onMessage<Chat>([](mw::Player&, const Chat& chat) { throw std::runtime_error(chat.text); });
  });
  mw::Client &clumsy = join("clumsy"), &pest = join("pest");
  int refusals = 0;
  clumsy.onRefused([&](auto&&...) { ++refusals; });
  for (int step = 0; step < 3000; ++step) {
    if (step % 30 == 0) clumsy.send(Chat{"oops"});
    if (step < 50) pest.send(Chat{"again\nforged"});
    server().run(100ms);
  }
  EXPECT_EQ(endOf(pest), "kicked");
  EXPECT_EQ(pest.ending().message, "too many of its messages failed");
  EXPECT_EQ(clumsy.state(), ClientState::Playing);
  EXPECT_EQ(refusals, 100);
  EXPECT_FALSE(logged("\nforged"));
  const std::string log = server().log();
  std::size_t lines = 0;
  for (std::size_t at = 0; (at = log.find("again", at + 1)) != std::string::npos;) ++lines;
  EXPECT_THAT(lines, ::testing::AllOf(::testing::Ge(19U), ::testing::Le(25U)));
}

TEST_F(BadRequests, AReplyInAJobsWorkIsAnErrorThatSaysWhereToAnswer) {
  addType("dots", {}, [](mw::Match& match) {
    match.onRequest<Take>([&match](mw::Player&, const Take&, const mw::Reply& reply) {
      match.startJob([reply] { reply.send(Taken{1}); },
                     [reply](const mw::JobResult& job) { reply.refuse(job.text); });
    });
  });
  take(join("ann"), 1);
  server().run(500ms);
  EXPECT_THAT(answers, ::testing::ElementsAre(HasSubstr("in the job's done function")));
}

TEST_F(BadRequests, AReplyThrowsOnAThreadOfTheGamesAndInAnotherMatch) {
  keepReplies();
  take(join("ann"), 1);
  server().run(200ms);
  std::thread{[this] { EXPECT_THROW(kept.at(0).send(Taken{1}), std::logic_error); }}.join();
  const mw::Client& bob = join("bob", {.match = "dots", .isPrivate = true});
  server().matchOf(bob).world().registerSystem([this] { kept.at(0).refuse("no"); });
  EXPECT_EQ(endOf(bob), "error");
  EXPECT_TRUE(logged("a Reply was used outside its match"));
  kept.at(0).send(Taken{2});
  server().run(200ms);
  EXPECT_EQ(answers, Strings{"2"});
}

TEST_F(BadRequests, AReplyThatOutlivesItsMatchDoesNothing) {
  keepReplies();
  mw::Client& ann = join("ann");
  take(ann, 1);
  server().run(200ms);
  server().matchOf(ann).close();
  server().run(1s);
  ASSERT_EQ(host().stats().matches, 0U);
  EXPECT_NO_THROW(kept.at(0).send(Taken{1}));
}

TEST_F(BadRequests, ForgottenFieldsAreAnErrorUnlessATagIsMeant) {
  struct Stunned {
    int ticksLeft = 0;
  };
  const auto namesTheFix = ::testing::ThrowsMessage<std::invalid_argument>(HasSubstr("mw::asTag"));
  EXPECT_THAT([&] { game.replicate<Stunned>("stunned"); }, namesTheFix);
  EXPECT_THAT([&] { game.hash<Stunned>("stunned"); }, namesTheFix);
  EXPECT_THAT([&] { game.message<Stunned>("stunned"); }, namesTheFix);
  game.replicate<Stunned>("stunned", mw::asTag);
  const mw::Client& ann = join("ann");
  server().matchOf(ann).world().addComponent(server().playerOf(ann).entity(), Stunned{5});
  server().run(200ms);
  EXPECT_TRUE(ann.replica().entities().front()->find("stunned"));
}

}  // namespace
}  // namespace dots
