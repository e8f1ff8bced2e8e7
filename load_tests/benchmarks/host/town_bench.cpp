// The server's time for one large match, without sockets, at a round trip of 83 ms:
// `town-bench [town|city [WORKERS [SECONDS]]]`.
#include <spdlog/spdlog.h>

#include <cstdio>

#include "socketless.hpp"
#include "town.hpp"

namespace {

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples.at(samples.size() / 2);
}

}  // namespace

int main(int argc, char** argv) {
  namespace mw = matchwood;
  constexpr int warmTicks = 900;
  constexpr std::size_t roundTripTicks = 5;
  const std::string match = argc > 1 ? argv[1] : "town";
  const int workers = argc > 2 ? std::stoi(argv[2]) : 1;
  const int seconds = argc > 3 ? std::stoi(argv[3]) : 3;
  spdlog::set_level(spdlog::level::warn);
  mw::Game game{"town"};
  town::define(game);
  socketless::Bench bench(game, workers, roundTripTicks, false);
  for (std::uint32_t seat = 0; seat < game.matchType(match)->rules.seats; ++seat) {
    bench.addBot(match, {"heading"});
    if (seat % 101 == 0) bench.run(1);
  }
  bench.run(warmTicks);

  // Seconds on one worker and on all of them take turns.
  std::vector<double> alone, serial, speedUps;
  const auto before = bench.host.stats().counts;
  for (socketless::Tray& tray : bench.down) tray.total = 0;
  for (int second = 0; second < seconds; ++second) {
    bench.crew.helps = false;
    bench.crew.seconds = 0;
    alone.push_back(bench.run(60));
    serial.push_back(1 - bench.crew.seconds / alone.back());
    bench.crew.helps = true;
    if (workers > 1) speedUps.push_back(alone.back() / bench.run(60));
  }

  const mw::HostStats stats = bench.host.stats();
  const auto clientSeconds = static_cast<double>(stats.players * (alone.size() + speedUps.size()));
  const double snapshots =
      static_cast<double>(stats.counts[mw::Count::SnapshotsSent] - before[mw::Count::SnapshotsSent]) /
      clientSeconds;
  double bytes = 0;
  for (const socketless::Tray& tray : bench.down) bytes += static_cast<double>(tray.total);
  std::printf("%s, %zu players: each gets %.1f snapshots a second, in %.2f kB\n", match.c_str(),
              stats.players, snapshots, bytes / clientSeconds / 1000);
  std::printf("One worker: %.0f%% of real time, %.1f us for a snapshot, %.1f%% of it serial\n",
              100 * median(alone), 1e6 * median(alone) / snapshots / static_cast<double>(stats.players),
              100 * median(serial));
  if (workers > 1) std::printf("%d workers: %.2f times as fast\n", workers, median(speedUps));
}
