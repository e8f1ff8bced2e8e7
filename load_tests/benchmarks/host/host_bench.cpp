// The server's time per snapshot on the arena workload, without sockets: `host-bench [CLIENTS [SECONDS
// [WORKERS [UNUSED_TYPES [ROUND_TRIP_TICKS]]]]]`. Real clients play in the calling thread, and only the time
// inside the host's calls is counted.
#include <sodium.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <numbers>

#include "arena/game.hpp"
#include "matchwood/client/client.hpp"
#include "matchwood/testing/lockstep.hpp"

namespace {

namespace mw = matchwood;
namespace transport = matchwood::transport;

double inSeconds(transport::Duration time) { return std::chrono::duration<double>(time).count(); }
double secondsNow() { return inSeconds(std::chrono::steady_clock::now().time_since_epoch()); }

/// Datagrams, one after the other in memory, as a batch of a socket holds them.
class alignas(64) Tray final : public transport::DatagramSink {
 public:
  void send(const transport::Datagram& datagram) override {
    heads_.push_back({datagram.from, datagram.to, datagram.bytes.size()});
    bytes_.insert(bytes_.end(), datagram.bytes.begin(), datagram.bytes.end());
    ++datagrams;
    total += datagram.bytes.size();
  }

  template <class Visit>
  void empty(Visit&& visit) {
    const std::uint8_t* at = bytes_.data();
    for (const Head& head : heads_) {
      visit(transport::Datagram{head.from, head.to, {std::exchange(at, at + head.size), head.size}});
    }
    heads_.clear();
    bytes_.clear();
  }

  void swapDatagrams(Tray& other) {
    heads_.swap(other.heads_);
    bytes_.swap(other.bytes_);
  }

  std::size_t datagrams = 0, total = 0;

 private:
  struct Head {
    transport::Address from, to;
    std::size_t size;
  };
  std::vector<Head> heads_;
  std::vector<std::uint8_t> bytes_;
};

/// A bot's port is its number.
struct BotIo final : mw::DatagramIo {
  BotIo(Tray& to, std::uint16_t port) : up(&to), address(transport::Address::v4({10, 0, 0, 1}, port)) {}
  void open(std::span<const transport::Address> /*servers*/) override {}
  void send(const transport::Datagram& datagram) override {
    up->send({address, datagram.to, datagram.bytes});
  }
  void drain(transport::DatagramSink& into) override {
    inbox.empty([&](const transport::Datagram& datagram) { into.send(datagram); });
  }
  Tray* up;
  transport::Address address;
  Tray inbox;
};

class Bench {
 public:
  Bench(const mw::Game& game, std::size_t workers, std::size_t roundTrip)
      : underWay_(roundTrip),
        down(workers),
        lockstep(sinks()),
        host(game,
             {.publicAddresses = {transport::Address::v4({192, 0, 2, 1}, 7777)},
              .maxLoad = 2,
              .workers = workers,
              .runTurn = [this](const auto& turn) { lockstep.runTurn(turn); }},
             &down.front(), now_) {}

  void addBot() {
    ios_.push_back(std::make_shared<BotIo>(up, static_cast<std::uint16_t>(ios_.size())));
    mw::Client& bot = *bots_.emplace_back(
        std::make_unique<mw::Client>(mw::ClientOptions{.io = ios_.back(), .decode = false}));
    bot.onTick([this, &bot](std::uint64_t, bool sends) {
      if (!sends) return;
      for (const char* angle : {"heading", "aim"}) {
        mw::FieldRef field = (*bot.inputRecord())[angle];
        field.set(field.number() + random_.uniform(-1, 1) * std::numbers::pi / 32);
      }
    });
    host.join({.options = {.match = "arena"}}, now_, [&](const auto& reply) { bot.connect(reply->ticket); });
  }

  /// Gives the host's time.
  double run(int ticks) {
    double spent = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      now_ = std::max(now_, host.nextDeadline());
      for (const auto& bot : bots_) bot->poll(now_);
      for (Tray& tray : underWay_) up.swapDatagrams(tray);
      spent += serve();
      for (Tray& tray : down) {
        tray.empty(
            [&](const transport::Datagram& datagram) { ios_[datagram.to.port()]->inbox.send(datagram); });
      }
    }
    return spent;
  }

  [[nodiscard]] double systemSeconds() const {
    double seconds = 0;
    for (const mw::MatchSummary& match : host.matches()) {
      const auto detail = host.inspect(match.id);
      for (const mw::SystemTiming& system : detail->systems) seconds += system.totalSeconds();
    }
    return seconds;
  }

 private:
  [[gnu::noinline]] double serve() {
    const double start = secondsNow();
    // In batches, as the server's socket gives them. A tray's bytes stay in place until it is filled again.
    batch_.clear();
    up.empty([&](const transport::Datagram& datagram) {
      batch_.push_back(datagram);
      if (batch_.size() < batchDatagrams) return;
      host.receive(batch_, now_);
      batch_.clear();
    });
    host.receive(batch_, now_);
    const mw::TickReport* report = lockstep.tickIfDue(host, now_);
    const double spent = secondsNow() - start;
    if (report == nullptr) return spent;  // only a slowed match was due
    for (const mw::MatchSample& match : report->matches) inMatches += inSeconds(match.duration);
    return spent;
  }

  std::vector<transport::DatagramSink*> sinks() {
    std::vector<transport::DatagramSink*> all(down.size());
    std::ranges::transform(down, all.begin(), [](Tray& tray) { return &tray; });
    return all;
  }

  transport::Time now_ = std::chrono::steady_clock::now();
  mw::Random random_;
  static constexpr std::size_t batchDatagrams = 64;
  std::vector<transport::Datagram> batch_;
  std::vector<Tray> underWay_;  // one for each tick of the round trip

 public:
  Tray up;
  std::vector<Tray> down;  // one for each worker
  double inMatches = 0;
  mw::testing::Lockstep lockstep;
  mw::Host host;

 private:
  std::vector<std::shared_ptr<BotIo>> ios_;
  std::vector<std::unique_ptr<mw::Client>> bots_;
};

/// The cipher alone, for as many datagrams of the same mean size. Opening costs what sealing does.
double cipherSeconds(const Tray& tray) {
  constexpr std::size_t sealOverhead = 19;
  std::array<std::uint8_t, transport::maxDatagramBytes> text{};
  const std::array<std::uint8_t, 32> key{};
  const double start = secondsNow();
  for (std::size_t count = 0; count < tray.datagrams; ++count) {
    crypto_aead_chacha20poly1305_ietf_encrypt(text.data(), nullptr, text.data(),
                                              tray.total / tray.datagrams - sealOverhead, key.data(), 22,
                                              nullptr, key.data(), key.data());
  }
  return secondsNow() - start;
}

/// The arena, behind up to 500 replicated types that no entity has.
class PaddedGame : public mw::Game {
 public:
  explicit PaddedGame(std::size_t unused) : Game("arena") {
    struct Spare {
      mw::Vec2 at;
    };
    static constexpr auto types = []<std::size_t... Number>(std::index_sequence<Number...>) {
      return std::array<const std::type_info*, sizeof...(Number)>{
          &typeid(std::integral_constant<std::size_t, Number>)...};
    }(std::make_index_sequence<500>{});
    for (std::size_t number = 0; number < unused; ++number) {
      mw::RegisteredType type =
          mw::describeComponent<Spare>(mw::TypeUse::Replicate, "spare" + std::to_string(number),
                                       {mw::field("at", &Spare::at).range(0, 200).step(0.01)});
      type.key = type.type = types.at(number);
      add(std::move(type));
    }
    arena::define(*this);
  }
};

}  // namespace

int main(int argc, char** argv) {
  const int clients = argc > 1 ? std::stoi(argv[1]) : 4096;
  const int seconds = argc > 2 ? std::stoi(argv[2]) : 10;
  const int workers = argc > 3 ? std::stoi(argv[3]) : 1;
  spdlog::set_level(spdlog::level::warn);
  const PaddedGame game{argc > 4 ? std::stoul(argv[4]) : 0};
  Bench bench(game, workers, argc > 5 ? std::stoul(argv[5]) : 0);
  for (int count = 0; count < clients; ++count) {
    bench.addBot();
    if (count % 257 == 0) bench.run(1);  // so that bots send on different ticks
  }
  bench.run(180);

  const std::uint64_t before = bench.host.stats().counts[mw::Count::SnapshotsSent];
  const double systemsBefore = bench.systemSeconds();
  Tray& down = bench.down.front();
  bench.up.datagrams = bench.up.total = down.datagrams = down.total = 0;
  bench.inMatches = 0;
  const double spent = bench.run(60 * seconds);
  const double microseconds =
      1e6 / static_cast<double>(bench.host.stats().counts[mw::Count::SnapshotsSent] - before);
  std::printf("%zu clients, %d workers: %.2f us per snapshot", bench.host.stats().players, workers,
              spent * microseconds);
  if (workers == 1) {
    const double systems = bench.systemSeconds() - systemsBefore;
    const double ciphers = cipherSeconds(bench.up) + cipherSeconds(down);
    std::printf(" = %.2f ciphers + %.2f the game's systems + %.2f all else; %.0f%% is serial",
                ciphers * microseconds, systems * microseconds, (spent - ciphers - systems) * microseconds,
                100 * (1 - bench.inMatches / spent));
  }
  if (workers == 1)
    std::printf("; %.1f B down and %.1f B up", static_cast<double>(down.total) * microseconds / 1e6,
                static_cast<double>(bench.up.total) * microseconds / 1e6);
  std::puts("");
}
