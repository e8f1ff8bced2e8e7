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

  /// During a game nobody new sits down, or one could leave, join again and see a second hand.
  std::optional<std::string> admit(const mw::PlayerInfo& info) {
    if (!gameIsOn() || std::ranges::count(lastUsers_, info.userId) > 0) return std::nullopt;
    return "A game is on. If you were in it, come back with the same name and browser";
  }

  /// In the chair that the player had before, or else in the first that is free.
  void seat(mw::Player& player) {
    const auto isFree = [&](mw::Entity entity) { return !world_.has<mw::Owner>(entity); };
    auto number = std::ranges::find(lastUsers_, player.info().userId) - lastUsers_.begin();
    if (number == chairs) number = std::ranges::find_if(chairs_, isFree) - chairs_.begin();
    lastUsers_.at(number) = player.info().userId;
    player.control(chairs_.at(number));
    if (table().phase == Phase::Seating && match_.players().size() == chairs) startGame();
  }

  void start(const mw::Reply& reply) {
    if (gameIsOn()) return reply.refuse("A game is on");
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
    if (!gameIsOn() || ++waited_ < patience()) return;
    waited_ = 0;
    if (table().phase == Phase::Scoring) return dealCards();
    if (!deal_.trickIsFull()) return deal_.play(deal_.advice());
    deal_.gather();
    if (deal_.over()) addScores();
  }

  /// Copies the truth into what is replicated. Only what differs is sent.
  void show() {
    const int secondsLeft = (patience() - waited_ + ticksPerSecond - 1) / ticksPerSecond;
    table() = {table().phase, deal_.turn(), deal_.leader(), secondsLeft, deal_.trick(), table().winners};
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
  bool gameIsOn() { return table().phase == Phase::Playing || table().phase == Phase::Scoring; }

  int patience() {
    if (table().phase == Phase::Scoring) return forScores;
    if (deal_.trickIsFull()) return forTrick;
    return world_.has<mw::Owner>(chairs_.at(deal_.turn())) ? forPlayer : forBot;
  }

  void startGame() {
    if (match_.setup().code.empty()) match_.lock();  // strangers go to another table
    table().winners.clear();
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
    std::vector<Chair> all;
    world_.query<Chair>().each([&](Chair& chair) {
      chair.score += deal_.points(chair.number);
      all.push_back(chair);
    });
    const auto [best, worst] = std::ranges::minmax(all, {}, &Chair::score);
    table().phase = worst.score >= losingScore ? Phase::Over : Phase::Scoring;
    for (const Chair& chair : all) {
      if (table().phase == Phase::Over && chair.score == best.score) table().winners.push_back(chair);
    }
  }

  mw::Match& match_;
  mw::World& world_;
  std::array<mw::Entity, chairs> chairs_;
  std::array<std::string, chairs> lastUsers_;
  Deal deal_;
  int waited_ = 0;
};

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Table{});
  world.bindResource(Dealer{match});
  Dealer& dealer = world.get<Dealer>();

  match.onAdmit([&dealer](const mw::PlayerInfo& info) { return dealer.admit(info); });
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
  // There are no accounts. Whoever comes with the same secret is the same user, and without one a guest.
  game.authenticate([](const mw::JoinOptions& join, const mw::AuthReply& reply) {
    reply.accept(mw::holderOf(join.credentials));
  });
  game.match("hearts", {.seats = chairs, .grace = 2min, .merge = mw::MergeRule::WhileOpen}, setUp);
  return game;
}

}  // namespace cards
