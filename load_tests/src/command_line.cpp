#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <matchwood/load/run.hpp>
#include <matchwood/transport/units.hpp>

namespace matchwood::load {
namespace {

volatile std::sig_atomic_t stopWanted = 0;

void onInterrupt(int number) {
  stopWanted = 1;
  std::signal(number, SIG_DFL);
}

/// A flag whose text `parse` reads, and whose value `use` takes.
template <class Parse, class Use>
CLI::Option* addParsed(CLI::App& app, const std::string& name, const std::string& help, Parse parse,
                       const char* example, Use use) {
  const auto read = [=](const std::string& text) {
    const auto value = parse(text);
    if (!value) throw std::invalid_argument{fmt::format("{} must be {}, not {:?}", name, example, text)};
    use(*value);
  };
  return app.add_option_function<std::string>(name, read, help);
}

template <class Use>
void addDuration(CLI::App& app, const std::string& name, const std::string& help, Use use) {
  addParsed(app, name, help, transport::parseDuration, "a duration with its unit, such as 100ms, 30s or 5m",
            use)
      ->type_name("TIME");
}

template <class Use>
void addShare(CLI::App& app, const std::string& name, const std::string& help, Use use) {
  addParsed(app, name, help, transport::parseShare, "from 0% to 100%", use)->type_name("PERCENT");
}

void declareFlags(CLI::App& app, Plan& plan, std::string& jsonFile) {
  using transport::Duration;
  const auto link = [&plan]() -> transport::LinkConditions& {
    return plan.link ? *plan.link : plan.link.emplace();
  };
  app.add_option("--url", plan.url, "The server's public API")->capture_default_str();
  app.add_option("--match", plan.join.match, "The match type to join; by default the server's first");
  app.add_option("--clients", plan.clients, "How many bots")
      ->capture_default_str()
      ->check(CLI::Range(1, 1'000'000).description(""));
  const auto transportNamed = [](const std::string& text) -> std::optional<TransportKind> {
    if (text != "udp" && text != "ws") return std::nullopt;
    return text == "ws" ? TransportKind::WebSocket : TransportKind::Udp;
  };
  addParsed(app, "--transport", "udp, the default, or ws", transportNamed, "udp or ws",
            [&plan](TransportKind kind) { plan.join.transport = kind; })
      ->type_name("NAME");
  app.add_option("--join-rate", plan.joinsPerSecond, "Bots started a second")->capture_default_str();
  addDuration(app, "--duration",
              "How long to play once all have joined; by default " + transport::formatDuration(plan.duration),
              [&plan](Duration time) { plan.duration = time; });
  addDuration(app, "--rtt", "Added round trip, half in each direction",
              [link](Duration time) { link().delay = time / 2; });
  addDuration(app, "--jitter", "How far each datagram's delay varies either way",
              [link](Duration time) { link().jitter = time; });
  addShare(app, "--loss", "Datagrams lost, in each direction", [link](double share) { link().loss = share; });
  addShare(app, "--verify", "Bots that decode and check state; by default all",
           [&plan](double share) { plan.verify = share; });
  app.add_option("--threshold", plan.thresholds,
                 "A condition on a measure, such as 'tick_lateness_ms.p99<16'")
      ->allow_extra_args(false);
  app.add_option("--json", jsonFile, "Write the report to this file too")->type_name("FILE");
  app.add_option("--seed", plan.seed, "For the bots' input and their links")->capture_default_str();
  app.add_option("--ca-file", plan.caFile, "Trust these certificates, for HTTPS")->type_name("FILE");
  app.footer(
      "MATCHWOOD_API_KEY, if set, is sent with each join and lifts the server's limits on one address.\n"
      "Exits 0 if every threshold held, 99 if one was breached, and otherwise if the run was not completed.");
}

void printProgress(const Progress& now) {
  const auto milliseconds = [](std::optional<double> value) {
    return value ? fmt::format("{:.1f} ms", *value) : "-";
  };
  std::string line = fmt::format("{:>4}s  {} bots", now.elapsed / std::chrono::seconds{1}, now.playing);
  if (now.matches) line += fmt::format(" in {} {}", *now.matches, *now.matches == 1 ? "match" : "matches");
  if (now.failed > 0) line += fmt::format(", {} failed", now.failed);
  fmt::print(stderr, "{}  {:.0f} snapshots/s  {:.2f} kB/s each  rtt {}  ticks late {}  desyncs {}\n", line,
             now.snapshotsPerSecond, now.downBytesPerClientSecond / 1000, milliseconds(now.roundTripMs),
             milliseconds(now.tickLatenessMs), now.desyncs);
}

void writeReportFile(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  std::ofstream file{path};
  if (!(file << text << std::flush))
    throw std::system_error{errno, std::system_category(), "cannot write " + path};
}

int runAndReport(const Plan& plan, const std::string& jsonFile) {
  // Finds a bad path before the run, and leaves no earlier report to be taken for this one.
  writeReportFile(jsonFile, "");
  std::signal(SIGINT, onInterrupt);
  std::signal(SIGTERM, onInterrupt);
  const Report report =
      run(plan, {.onProgress = printProgress, .interrupted = [] { return stopWanted != 0; }});
  writeReportFile(jsonFile, report.json());
  fmt::print("\n{}", report.summary());
  if (report.interrupted) return 130;
  return report.passed() ? 0 : 99;
}

int failToRun(const std::exception& error, int exitCode) {
  fmt::print(stderr, "matchwood-load: {}\n", error.what());
  return exitCode;
}

}  // namespace

int runCommandLine(int argc, const char* const* argv, Plan plan) {
  CLI::App app{"Puts bots in a Matchwood server, and reports how it held up"};
  std::string jsonFile;
  declareFlags(app, plan, jsonFile);
  if (const char* key = std::getenv("MATCHWOOD_API_KEY")) plan.apiKey = key;
  try {
    app.parse(argc, argv);
    return runAndReport(plan, jsonFile);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return failToRun(error, 2);
  } catch (const std::invalid_argument& error) {
    return failToRun(error, 2);
  } catch (const std::exception& error) {
    return failToRun(error, 1);
  }
}

}  // namespace matchwood::load
