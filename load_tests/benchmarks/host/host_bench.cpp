// The server's time per snapshot on the arena workload, without sockets: `host-bench [CLIENTS [SECONDS
// [WORKERS [UNUSED_TYPES [ROUND_TRIP_TICKS]]]]]`.
#include <sodium.h>
#include <spdlog/spdlog.h>

#include <cstdio>

#include "arena/game.hpp"
#include "socketless.hpp"

namespace {

using namespace socketless;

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
    bench.addBot("arena", {"heading", "aim"});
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
