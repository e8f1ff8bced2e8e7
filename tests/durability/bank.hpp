// A game in which anything that a restart lost, repeated or undid would show, and a client that looks for
// that.
//
// "bank" keeps its state in a lambda, so only a replay can restore it. "vault" has checkpoints, and "realm"
// is a persistent world.
#pragma once

#include <matchwood/client/client.hpp>
#include <matchwood/server/game.hpp>

namespace bank {

namespace mw = matchwood;
using namespace std::chrono_literals;

struct Account {
  int deposits = 0;
  int sum = 0;  // of the draws that the deposits made
  int bonus = 7;
};
struct Clock {
  int ticks = 0;
};
struct Coin {
  int life = 0;
};
struct Deposit {
  int number = 0;
  mw::Entity account;
};
struct Receipt {
  int number = 0;
  mw::Entity account;
  std::string padding;
};
struct Chime {
  int number = 0;
};

inline constexpr int most = 100'000'000;

/// What differs between builds, and what the game does outside its matches.
struct Options {
  bool hasBonus = false;
  int ticksPerTick = 1;
  std::uint32_t snapshotInterval = 2;
  std::function<void(mw::Match&)> more;
};

template <class DepositType, class ReceiptType, class Target>
void declareMessages(Target& target) {
  target.template message<DepositType>("deposit", {mw::field("number", &DepositType::number).range(0, most),
                                                   mw::field("account", &DepositType::account)});
  target.template message<ReceiptType>(
      "receipt",
      {mw::field("number", &ReceiptType::number).range(0, most), mw::field("account", &ReceiptType::account),
       mw::field("padding", &ReceiptType::padding).maxBytes(100'000)});
  target.template message<Chime>("chime", {mw::field("number", &Chime::number).range(0, most)});
}

inline void setUp(mw::Match& match, const Options& options) {
  mw::World& world = match.world();
  Clock& clock = world.bindResource(Clock{});
  match.onJoin([](mw::Player& player) { player.send(Receipt{0, player.spawn(Account{})}); });
  match.onMessage<Deposit>([&](mw::Player& player, const Deposit& deposit) {
    Account& account = world.get<Account>(player.entity());
    account.sum += static_cast<int>(world.random().integer(1, 9));
    // Now and then so long that it goes in pieces, and later chimes pass it.
    player.send(Receipt{deposit.account == player.entity() ? ++account.deposits : 0, player.entity(),
                        std::string(deposit.number % 40 == 0 ? 70'000 : 0, '-')});
  });
  world.registerSystem("count", [&, step = options.ticksPerTick](mw::Query<Coin> coins) {
    clock.ticks += step;
    if (world.time().tick % 5 == 0) match.sendToAll(Chime{static_cast<int>(world.time().tick / 5)});
    if (world.random().chance(0.3)) world.commands().spawn(Coin{20});
    coins.each([&](mw::Entity entity, Coin& coin) {
      if (--coin.life == 0) world.commands().despawn(entity);
    });
  });
  if (options.more) options.more(match);
}

inline mw::Game makeGame(const Options& options = {}) {
  mw::Game game{"bank"};
  mw::Fields<Account> account{mw::field("deposits", &Account::deposits).range(0, most),
                              mw::field("sum", &Account::sum).range(0, most)};
  if (options.hasBonus) {
    account = {mw::field("deposits", &Account::deposits).range(0, most),
               mw::field("sum", &Account::sum).range(0, most),
               mw::field("bonus", &Account::bonus).range(0, 9)};
  } else {
    game.rebuild<Account>("(the rest of an account)");
  }
  game.replicate<Account>("account", account);
  game.retire("(the rest of an account)");
  game.replicate<Coin>("coin", {mw::field("life", &Coin::life).range(0, 20)});
  game.replicateState<Clock>("clock", {mw::field("ticks", &Clock::ticks).range(0, most)});
  declareMessages<Deposit, Receipt>(game);
  const auto build = [options](mw::Match& match) { setUp(match, options); };
  game.match("bank", {.seats = 4, .spectators = 1, .budget = 400'000}, build);
  game.match(
      "vault",
      {.seats = 4, .snapshotInterval = options.snapshotInterval, .budget = 400'000, .checkpoints = true},
      build);
  game.match("realm", {.seats = 4, .budget = 400'000, .checkpoints = true, .persistent = true}, build);
  return game;
}

/// Follows one client, and notes the first thing that it should never have seen.
class Customer {
 public:
  struct Paid {
    int number = 0;
    mw::NetId account{};
  };
  struct Got {
    int number = 0;
    mw::NetId account{};
    std::string padding;
  };

  explicit Customer(mw::Client& own) : client(own) {
    client.replica().replicate<Account>(
        "account", {mw::field("deposits", &Account::deposits), mw::field("sum", &Account::sum)});
    declareMessages<Paid, Got>(client);
    client.onMessage<Got>([this](const Got& got) {
      if (account == mw::NetId::None) account = got.account;
      expect(got.account == account, "its account has another id");
      expect(got.number == receipts,
             "receipt " + std::to_string(got.number) + " came in place of " + std::to_string(receipts));
      ++receipts;
    });
    client.onMessage<Chime>([this](const Chime& chime) {
      expect(!lastChime || chime.number == *lastChime + 1,
             "chime " + std::to_string(chime.number) + " followed " + std::to_string(lastChime.value_or(0)));
      lastChime = chime.number;
    });
    client.onRefused([this](const std::string& message, const std::string& why) {
      expect(false, message + " was refused: " + why);
    });
    client.onJoined([this](const mw::control::Joined& joined) {
      expect(!joined.missedMessages, "messages were missed");
    });
    client.onSnapshot([this](const mw::SnapshotInfo& snapshot) {
      expect(snapshot.tick >= std::exchange(tick, snapshot.tick), "time went back");
      expect(client.replica().stats().desyncs == 0, "it desynced");
      const auto* entity = client.replica().find(account);
      const std::optional<Account> now = entity ? entity->tryGet<Account>() : std::nullopt;
      if (!now) return;
      expect(now->deposits > seen.deposits || (now->deposits == seen.deposits && now->sum == seen.sum),
             "at tick " + std::to_string(tick) + " of a " + client.session().match + ", " + describe(seen) +
                 " became " + describe(*now));
      seen = *now;
    });
  }

  void deposit() {
    if (account != mw::NetId::None && client.send(Paid{deposits + 1, account})) ++deposits;
  }
  [[nodiscard]] bool isPaidUp() const {
    return client.state() == mw::ClientState::Playing && receipts == deposits + 1 &&
           seen.deposits == deposits;
  }

  mw::Client& client;
  std::string fault;
  mw::NetId account{};
  Account seen;
  int deposits = 0, receipts = 0;
  std::optional<int> lastChime;
  std::uint64_t tick = 0;

 private:
  static std::string describe(const Account& of) {
    return std::to_string(of.deposits) + " deposits of " + std::to_string(of.sum);
  }
  void expect(bool holds, const std::string& otherwise) {
    if (!holds && fault.empty()) fault = otherwise;
  }
};

}  // namespace bank
