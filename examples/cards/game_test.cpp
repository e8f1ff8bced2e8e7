// Whole games through real clients, on a virtual clock.
#include "game.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <matchwood/testing/test_server.hpp>
#include <numeric>

#include "shared.hpp"

namespace cards {
namespace {

using namespace std::chrono_literals;

Table tableOf(const mw::Client& client) { return client.replica().state().get<Table>(); }

/// The one entity of which a client holds a hand.
const mw::ReplicaEntity& ownChair(const mw::Client& client) {
  const auto all = client.replica().entities();
  const auto found =
      std::ranges::find_if(all, [](const auto* entity) { return entity->template has<Hand>(); });
  if (found == all.end()) throw std::runtime_error{"the client holds no hand"};
  return **found;
}
Hand handOf(const mw::Client& client) { return ownChair(client).get<Hand>(); }

Chair chairOf(const mw::Client& client, int number) {
  Chair found;
  client.replica().each<Chair>([&](const mw::ReplicaEntity&, const Chair& chair) {
    if (chair.number == number) found = chair;
  });
  return found;
}

class Hearts : public testing::Test {
 protected:
  mw::Client& addClient() {
    mw::Client& client = server.addClient();
    client.replica().replicate<Table>("table", tableFields);
    client.replica().replicate<Chair>("chair", chairFields);
    client.replica().replicate<Hand>("hand", handFields);
    client.request<Start, Done>("start", {}, {});
    client.request<Play, Done>("play", playFields, {});

    // In every test, whenever anything arrives: a client holds no hand but its own.
    const auto check = [&client](const mw::ReplicaEntity& entity, auto&&...) {
      EXPECT_TRUE(!entity.has<Hand>() || entity.owner() == client.session().player);
    };
    client.replica().onSpawn(check);
    client.replica().onChange(check);
    return client;
  }

  void seat(std::initializer_list<const char*> names) {
    for (const char* name : names)
      players.push_back(&server.join(addClient(), {.match = "hearts", .name = name}));
    server.run(1s);
  }

  /// The server's reason to refuse, or nothing.
  template <class Request>
  std::string ask(mw::Client& client, const Request& request) {
    std::optional<std::string> refusal;
    client.ask<Done>(request,
                     [&](const mw::Outcome<Done>& done) { refusal = done ? "" : done.error().message; });
    EXPECT_TRUE(server.runUntil([&] { return refusal.has_value(); }, 20s));
    return refusal.value_or("no answer");
  }

  /// Waits until it is a player's turn, or the deal is over.
  mw::Client* next() {
    mw::Client* due = nullptr;
    EXPECT_TRUE(server.runUntil([&] {
      for (mw::Client* player : players) {
        const Hand truth = server.matchOf(*player).world().get<Hand>(server.playerOf(*player).entity());
        if (!truth.playable.empty() && handOf(*player).playable == truth.playable) due = player;
      }
      return due != nullptr || phase() != Phase::Playing;
    }));
    return due;
  }

  Phase phase() { return server.matchOf(*players[0]).world().get<Table>().phase; }

  /// Gives the cards that the players played.
  Cards finishDeal() {
    Cards played;
    for (mw::Client* player = next(); player != nullptr && !HasFailure(); player = next()) {
      played.push_back(handOf(*player).playable.back());
      EXPECT_EQ(ask(*player, Play{played.back()}), "");
    }
    server.run(1s);
    return played;
  }

  const mw::Game game = makeGame();
  mw::testing::TestServer server{game, {.link = {.delay = 40ms, .jitter = 20ms, .loss = 0.05}}};
  std::vector<mw::Client*> players;
};

TEST_F(Hearts, FourPlayersFinishAGame) {
  seat({"Ann", "Bob", "Cy", "Di"});
  Cards deck(deckSize);
  std::iota(deck.begin(), deck.end(), Card{0});
  std::array<int, chairs> scores{};

  while (std::ranges::max(scores) < losingScore && !HasFailure()) {
    ASSERT_TRUE(server.runUntil([&] { return phase() == Phase::Playing; }));
    EXPECT_TRUE(std::ranges::is_permutation(finishDeal(), deck));
    int points = 0;
    for (int number = 0; number < chairs; ++number) {
      const Chair chair = chairOf(*players[0], number);
      points += chair.points;
      EXPECT_EQ(chair.score, scores.at(number) += chair.points);
    }
    EXPECT_TRUE(points == 26 || points == 3 * 26) << points;
  }
  for (const mw::Client* player : players) EXPECT_EQ(tableOf(*player).phase, Phase::Over);

  // The result outlasts its winner's leaving.
  const auto best = std::ranges::min_element(scores) - scores.begin();
  mw::Client& loser = *players[(best + 1) % chairs];
  const std::string winner = chairOf(loser, best).name;
  players[best]->leave();
  server.run(1s);
  EXPECT_EQ(chairOf(loser, best).sitter, Sitter::Bot);
  EXPECT_EQ(tableOf(loser).winners.at(0).name, winner);
  EXPECT_EQ(std::ssize(tableOf(loser).winners), std::ranges::count(scores, scores.at(best)));

  EXPECT_EQ(ask(loser, Start{}), "");
  server.run(1s);
  for (int number = 0; number < chairs; ++number) EXPECT_EQ(chairOf(loser, number).score, 0);
}

TEST_F(Hearts, AWrongPlayIsRefusedAndChangesNothing) {
  seat({"Ann"});
  EXPECT_EQ(ask(*players[0], Play{twoOfClubs}), "No cards are in play");
  seat({"Bob", "Cy", "Di"});
  mw::Client& first = *next();
  mw::Client& other = *players[&first == players[0] ? 1 : 0];
  const Cards held = handOf(first).cards;

  EXPECT_EQ(ask(other, Play{handOf(other).cards[0]}), "It is not your turn");
  EXPECT_EQ(ask(first, Play{handOf(other).cards[0]}), "You do not hold that card");
  EXPECT_EQ(ask(first, Play{255}), "You do not hold that card");
  EXPECT_EQ(ask(first, Play{held.back()}), "The two of clubs leads");
  EXPECT_EQ(ask(first, Start{}), "A game is on");
  EXPECT_EQ(handOf(first).cards, held);
  EXPECT_TRUE(tableOf(other).trick.empty());

  EXPECT_EQ(ask(first, Play{twoOfClubs}), "");
  EXPECT_EQ(ask(first, Play{held.back()}), "It is not your turn");
}

TEST_F(Hearts, APlayerComesBackToTheSameHand) {
  seat({"Ann", "Bob", "Cy", "Di"});
  const Cards held = handOf(*players[1]).cards;

  server.blackout(*players[1], 8s);
  server.run(7s);
  EXPECT_EQ(chairOf(*players[0], 1).sitter, Sitter::Away);
  ASSERT_TRUE(server.runUntil([&] { return chairOf(*players[0], 1).sitter == Sitter::Here; }));
  EXPECT_EQ(handOf(*players[1]).cards, held);

  // A reloaded page is a new client, with nothing but the secret.
  const std::string secret = players[1]->session().resume;
  players[1]->disconnect();
  players[1] = &server.join(addClient(), {.resume = secret});
  EXPECT_EQ(handOf(*players[1]).cards, held);
  EXPECT_EQ(finishDeal().size(), std::size_t{deckSize});
}

TEST_F(Hearts, AFriendGetsTheSameChairByTheCodeAndAStrangerWaitsForTheNextGame) {
  players.push_back(&server.join(addClient(), {.match = "hearts", .isPrivate = true}));
  const mw::JoinOptions stranger{.code = players[0]->session().code};
  mw::JoinOptions bob = stranger;
  bob.credentials = "the secret of Bob's browser";
  mw::Client& early = server.join(addClient(), stranger);
  mw::Client* tab = &server.join(addClient(), bob);
  EXPECT_EQ(tab->session().userId.find("secret"), std::string::npos);
  early.leave();
  EXPECT_EQ(ask(*players[0], Start{}), "");

  // Within the grace period, and after it.
  for (const auto absence : {1s, 140s}) {
    tab->disconnect();
    server.run(absence);
    tab = &server.join(addClient(), bob);
    server.run(1s);
    EXPECT_EQ(ownChair(*tab).get<Chair>().number, 2);
  }
  early.join(stranger);
  server.run(2s);
  EXPECT_TRUE(early.ending().error.value().message.starts_with("A game is on"));

  tab->leave();
  while (phase() != Phase::Over && !HasFailure()) finishDeal();
  EXPECT_EQ(server.join(addClient(), stranger).state(), mw::ClientState::Playing);
}

TEST_F(Hearts, BotsPlayForTheMissingAndTheSlow) {
  seat({"Ann", "Bob"});
  EXPECT_EQ(ask(*players[0], Start{}), "");
  players[1]->leave();
  players.pop_back();
  server.run(1s);
  EXPECT_EQ(chairOf(*players[0], 1).sitter, Sitter::Bot);
  EXPECT_NE(server.join(addClient(), {.match = "hearts"}).session().matchId, players[0]->session().matchId);

  ASSERT_EQ(next(), players[0]);
  server.run(31s);
  EXPECT_EQ(handOf(*players[0]).cards.size(), 12U);
  EXPECT_EQ(finishDeal().size(), 12U);
  EXPECT_EQ(tableOf(*players[0]).phase, Phase::Scoring);
}

/// Deals the deck in order, so that each chair holds one suit, but for the pairs of cards that change places.
Deal dealWith(std::initializer_list<std::pair<Card, Card>> swaps) {
  Cards deck(deckSize);
  std::iota(deck.begin(), deck.end(), Card{0});
  for (const auto& [one, other] : swaps) std::swap(deck[one], deck[other]);
  return Deal{deck};
}

TEST(HeartsRules, SuitIsFollowedAndHeartsWait) {
  constexpr Card aceOfClubs = 12, twoOfDiamonds = 13, twoOfSpades = 26, twoOfHearts = 39;
  Deal deal = dealWith({{aceOfClubs, twoOfDiamonds}, {twoOfDiamonds + 1, twoOfHearts}});
  deal.play(twoOfClubs);
  EXPECT_EQ(deal.objection(1, twoOfDiamonds + 2), "You must follow suit");
  deal.play(aceOfClubs);
  EXPECT_EQ(deal.objection(2, queenOfSpades), "No points on the first trick");
  deal.play(twoOfSpades);
  deal.play(twoOfDiamonds + 1);
  deal.gather();
  EXPECT_EQ(deal.turn(), 1);
  EXPECT_EQ(deal.objection(1, twoOfHearts), "No heart has been played yet");
}

TEST(HeartsRules, WhoeverTakesAllGivesThePointsAway) {
  Deal deal = dealWith({});
  while (!deal.over()) deal.trickIsFull() ? deal.gather() : deal.play(deal.advice());
  for (int chair = 0; chair < chairs; ++chair) EXPECT_EQ(deal.points(chair), chair == 0 ? 0 : 26);
}

}  // namespace
}  // namespace cards
