#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>

#include <spdlog/spdlog.h>

#include <matchwood/http/listener.hpp>
#include <matchwood/service/settings.hpp>
#include <matchwood/support/periodic.hpp>
#include "api/admin_api.hpp"
#include "api/public_api.hpp"
#include "process/admin_token.hpp"
#include "process/crash_report.hpp"
#include "process/fleet_member.hpp"
#include "process/metrics.hpp"
#include "process/program_watch.hpp"
#include "process/replay_command.hpp"
#include "process/standing_worlds.hpp"

namespace matchwood {
namespace serving {
namespace {

/// How a server stopped.
struct Stop {
  int exitCode = 0;
  bool stillBusy = false;      ///< A thread still runs the game's code.
  std::filesystem::path next;  ///< The program that is to take its place.
};

/// A game's own flag keeps a name that a later release has given to one of these.
constexpr std::array yieldingFlags{"state", "state-max-mb", "watch", "worlds", "xdp-interface"};

/// Each part uses only those above it, so they stop in the right order.
Stop runServer(const Game& game, const Config& config, const ServeOptions& options,
               std::span<const char* const> arguments) {
  const bool json = config.logFormat == "json";
  const Logging logging{json, config.logLevel};
  const CrashReporter crashReporter{json};
  allowEveryOpenFile();
  const std::vector<CreateRequest> worlds = parseWorlds(game, config.worlds);
  if (options.onStart) options.onStart();

  const StopSignals signals;
  const std::jthread trimmer = keepHeapTrimmed();
  JoinLimits limits{config};
  auto owned = std::make_unique<TickLoop>(game, config, std::bind_front(&JoinLimits::admitMove, &limits));
  TickLoop& loop = *owned;
  if (options.onState) options.onState(loop.gameFolder());
  std::ignore = loop.mailbox().post(
      Mailbox::Lane::Operator, [&](Host& host, transport::Time now) { createWorlds(host, worlds, now); });
  PublicApi publicApi{game, config, loop, limits, options.web};
  AdminToken token{config, publicApi.apiKeys()};
  AdminApi adminApi{config.adminHttp(),
                    token,
                    loop,
                    publicApi.mover(),
                    [&] { return renderMetrics(loop, publicApi.counts(), logging); },
                    {config.record, loop.keptFolder()}};
  const HttpServer publicPort{publicApi.port(), std::bind_front(&PublicApi::handle, &publicApi)};
  const HttpServer adminPort{config.adminHttp(), std::bind_front(&AdminApi::handle, &adminApi)};

  token.announce(adminPort.url());
  loop.announceState();
  spdlog::info("Serving {}: http={} udp={} admin={} workers={}", game.name(), publicPort.url(),
               loop.port().localAddress().toString(), adminPort.url(), config.workers);
  const auto sidecar = joinFleet(config, loop, publicApi);
  std::optional<ProgramWatch> watch;
  if (config.watch) watch.emplace(arguments);
  const bool whole = loop.run(signals);
  spdlog::info("Stopped");
  const bool isClean = !loop.lostState() && (loop.parked() || (whole && !loop.lostThread()));
  Stop stop{isClean ? 0 : 1, !whole};
  if (sidecar && loop.parked()) sidecar->stay();
  if (watch && watch->sawRebuild() && loop.parked()) {
    stop.next = watch->program();
    token.bequeath();
  }
  if (!whole) std::ignore = owned.release();
  return stop;
}

int failToServe(const Game& game, const std::exception& error, int exitCode) {
  fmt::print(stderr, "{}: {}\n", game.name(), error.what());
  return exitCode;
}

}  // namespace
}  // namespace serving

int serve(const Game& game, int argc, const char* const* argv, const ServeOptions& options) {
  try {
    serving::Config config;
    config.worlds = options.worlds;
    std::vector<Flag> flags = config.flags();
    std::erase_if(flags, [&](const Flag& flag) {
      return std::ranges::count(serving::yieldingFlags, flag.name) > 0 &&
             std::ranges::count(options.flags, flag.name, &Flag::name) > 0;
    });
    flags.insert(flags.end(), options.flags.begin(), options.flags.end());
    std::optional<serving::ReplayCommand> replay;
    if (const auto text =
            serving::readSettings(flags, game.name(), {argv, static_cast<std::size_t>(argc)}, &replay)) {
      fmt::print("{}", *text);
      return 0;
    }
    if (replay) return serving::runReplay(game, *replay, options);
    if (const auto file = serving::ReplayProcess::fileToRun())
      return serving::inspectRecording(game, *file, options, config.hangTimeout);
    config.findSidecar();
    // Each server of a fleet would make a world of its own under the same key.
    if (config.agonesPort != 0 && config.worlds == options.worlds) config.worlds.clear();
    config.check();
    const serving::Stop stop =
        serving::runServer(game, config, options, {argv, static_cast<std::size_t>(argc)});
    if (!stop.next.empty()) serving::replaceProcess(stop.next, argv);
    if (stop.stillBusy) {
      // Returning would destroy the game under the thread that still runs it.
      std::fflush(nullptr);
      std::_Exit(stop.exitCode);
    }
    return stop.exitCode;
  } catch (const serving::SettingsError& error) {
    return serving::failToServe(game, error, 2);
  } catch (const std::exception& error) {
    return serving::failToServe(game, error, 1);
  }
}

}  // namespace matchwood
