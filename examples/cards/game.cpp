#include "game.hpp"

#include <algorithm>
#include <numeric>

#include "shared.hpp"

namespace cards {
namespace {

using namespace std::chrono_literals;

constexpr int ticksPerSecond = 20;
// How long the table waits, in ticks.
constexpr int forPlayer = 30 * ticksPerSecond, forBot = ticksPerSecond * 3 / 4;
constexpr int forTrick = ticksPerSecond * 3 / 2, forScores = 6 * ticksPerSecond;

/// Runs one table. It is a resource of the match, and never leaves the server.
class Dealer {
 public:
  explicit Dealer(mw::Match& match) : match_{match}, world_{match.world()} {
    for (int number = 0; number < chairs; ++number) chairs_.at(number) = world_.spawn(Chair{number}, Hand{});
  }

  void seat(mw::Player& player) {
    const auto isFree = [&](mw::Entity entity) { return !world_.has<mw::Owner>(entity); };
    player.control(*std::ranges::find_if(chairs_, isFree));
    if (table().phase == Phase::Seating && match_.players().size() == chairs) startGame();
  }

  void start(const mw::Reply& reply) {
    if (table().phase != Phase::Seating && table().phase != Phase::Over) return reply.refuse("A game is on");
    startGame();
    reply.send(Done{});
  }

  void play(const mw::Player& player, Card card, const mw::Reply& reply) {
    if (table().phase != Phase::Playing) return reply.refuse("No cards are in play");
    const int number = world_.get<Chair>(player.entity()).number;
    if (const auto objection = deal_.objection(number, card)) return reply.refuse(*objection);
    deal_.play(card);
    waited_ = 0;
    reply.send(Done{});
  }

  /// Moves on when the table has waited long enough.
  void tick() {
    if (table().phase == Phase::Seating || table().phase == Phase::Over || ++waited_ < patience()) return;
    waited_ = 0;
    if (table().phase == Phase::Scoring) return dealCards();
    if (!deal_.trickIsFull()) return deal_.play(deal_.advice());
    deal_.gather();
    if (deal_.over()) addScores();
  }

  /// Copies the truth into what is replicated. Only what differs is sent.
  void show() {
    const int secondsLeft = (patience() - waited_ + ticksPerSecond - 1) / ticksPerSecond;
    table() = {table().phase, deal_.turn(), deal_.leader(), secondsLeft, deal_.trick()};
    world_.query<Chair, Hand, mw::Optional<mw::Owner>>().each(
        [&](Chair& chair, Hand& hand, mw::Owner* owner) {
          const mw::Player* player = owner ? match_.player(owner->player) : nullptr;
          chair.sitter = !player ? Sitter::Bot : player->connected() ? Sitter::Here : Sitter::Away;
          chair.name = player ? player->name() : "";
          hand = {deal_.hand(chair.number), deal_.playable(chair.number)};
          chair.held = static_cast<int>(hand.cards.size());
          chair.points = deal_.points(chair.number);
        });
  }

 private:
  Table& table() { return world_.get<Table>(); }

  int patience() {
    if (table().phase == Phase::Scoring) return forScores;
    if (deal_.trickIsFull()) return forTrick;
    return world_.has<mw::Owner>(chairs_.at(deal_.turn())) ? forPlayer : forBot;
  }

  void startGame() {
    match_.lock();  // or one could leave, join again and see a second hand
    for (const mw::Entity entity : chairs_) world_.get<Chair>(entity).score = 0;
    dealCards();
  }

  void dealCards() {
    Cards deck(deckSize);
    std::iota(deck.begin(), deck.end(), Card{0});
    std::ranges::shuffle(deck, world_.random());
    deal_ = Deal{deck};
    waited_ = 0;
    table().phase = Phase::Playing;
  }

  void addScores() {
    table().phase = Phase::Scoring;
    world_.query<Chair>().each([&](Chair& chair) {
      chair.score += deal_.points(chair.number);
      if (chair.score >= losingScore) table().phase = Phase::Over;
    });
  }

  mw::Match& match_;
  mw::World& world_;
  std::array<mw::Entity, chairs> chairs_;
  Deal deal_;
  int waited_ = 0;
};

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Table{});
  world.bindResource(Dealer{match});
  Dealer& dealer = world.get<Dealer>();

  match.onJoin([&dealer](mw::Player& player) { dealer.seat(player); });
  // A chair without an owner stays in the game, and a bot plays it.
  match.onLeave([&world](mw::Player& player) { world.removeComponent<mw::Owner>(player.entity()); });
  match.onRequest<Start>(
      [&dealer](mw::Player&, const Start&, const mw::Reply& reply) { dealer.start(reply); });
  match.onRequest<Play>([&dealer](mw::Player& player, const Play& play, const mw::Reply& reply) {
    dealer.play(player, play.card, reply);
  });
  world.registerSystem("move on", [&dealer] { dealer.tick(); });
  world.registerSystem("show", [&dealer] { dealer.show(); });
}

}  // namespace

mw::Game makeGame() {
  mw::Game game{"cards", {.ticksPerSecond = ticksPerSecond}};
  game.replicateState<Table>("table", tableFields);
  game.replicate<Chair>("chair", chairFields);
  game.replicate<Hand>("hand", handFields, mw::Audience::Owner);
  game.request<Start, Done>("start", {}, {});
  game.request<Play, Done>("play", playFields, {});
  game.match("hearts", {.seats = chairs, .grace = 2min, .merge = mw::MergeRule::WhileOpen}, setUp);
  return game;
}

}  // namespace cards
