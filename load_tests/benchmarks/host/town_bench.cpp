// The server's time for one large match, without sockets, at a round trip of 83 ms:
// `town-bench [town|city [WORKERS [SECONDS]]]`.
#include <spdlog/spdlog.h>

#include <cstdio>

#include "socketless.hpp"
#include "town.hpp"

int main(int argc, char** argv) {
  namespace mw = matchwood;
  constexpr int warmTicks = 900;
  constexpr std::size_t roundTripTicks = 5;
  const std::string match = argc > 1 ? argv[1] : "town";
  const int workers = argc > 2 ? std::stoi(argv[2]) : 1;
  const int seconds = argc > 3 ? std::stoi(argv[3]) : 5;
  spdlog::set_level(spdlog::level::warn);
  mw::Game game{"town"};
  town::define(game);
  socketless::Bench bench(game, workers, roundTripTicks, false);
  for (std::uint32_t seat = 0; seat < game.matchType(match)->rules.seats; ++seat) {
    bench.addBot(match, {"heading"});
    if (seat % 101 == 0) bench.run(1);
  }
  bench.run(warmTicks);

  const auto before = bench.host.stats().counts;
  for (socketless::Tray& tray : bench.down) tray.total = 0;
  bench.crew.seconds = 0;
  const double spent = bench.run(60 * seconds);
  const mw::HostStats stats = bench.host.stats();
  const auto snapshots =
      static_cast<double>(stats.counts[mw::Count::SnapshotsSent] - before[mw::Count::SnapshotsSent]);
  double bytes = 0;
  for (const socketless::Tray& tray : bench.down) bytes += static_cast<double>(tray.total);
  const auto clientSeconds = static_cast<double>(stats.players) * seconds;
  std::printf(
      "%s, %zu players, %d workers: %.0f%% of real time, %.1f us per snapshot, %.0f%% serial; each gets "
      "%.1f a second, in %.2f kB\n",
      match.c_str(), stats.players, workers, 100 * spent / seconds, 1e6 * spent / snapshots,
      100 * (1 - bench.crew.seconds / spent), snapshots / clientSeconds, bytes / clientSeconds / 1000);
}
