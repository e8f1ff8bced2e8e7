#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <matchwood/load/run.hpp>
#include <matchwood/transport/units.hpp>

#include "progress.hpp"
#include "totals.hpp"

namespace matchwood::load {
namespace {

std::atomic<transport::Time> interruptedAt{transport::Time::max()};

/// A later signal ends the program. One on the heels of the first does not: `timeout` and `npm run` send two.
void onInterrupt(int number) {
  const transport::Time now = std::chrono::steady_clock::now();
  transport::Time first = transport::Time::max();
  if (interruptedAt.compare_exchange_strong(first, now) || now - first < std::chrono::seconds{1}) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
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

/// What the flags ask for, besides the plan.
struct Wishes {
  std::string jsonFile, htmlFile;
  bool findCapacity = false;
  std::size_t mostClients = 16'384;
};

/// A flag's threshold replaces the scenario's for the same measure.
void overrideThresholds(Plan& plan, const std::vector<std::string>& texts) {
  const Measures known = knownMeasures(plan);
  for (const std::string& text : texts) {
    const Threshold given{text, known};
    std::erase_if(plan.thresholds,
                  [&](const std::string& old) { return Threshold{old, known}.path() == given.path(); });
  }
  plan.thresholds.insert(plan.thresholds.end(), texts.begin(), texts.end());
}

void declareSizeFlags(CLI::App& app, Plan& plan) {
  app.add_option_function<std::size_t>(
         "--clients", [&plan](std::size_t most) { plan.setPeak(most); },
         fmt::format("How many bots; by default {}. Stages are scaled to this peak", plan.peak()))
      ->check(CLI::Range(std::size_t{1}, maxClients).description(""));
  app.add_option("--join-rate", plan.joinsPerSecond, "Bots started a second, without stages")
      ->capture_default_str();
  addDuration(app, "--duration",
              fmt::format("How long to play once all have joined; by default {}. Stages are scaled to this",
                          transport::formatDuration(plan.length())),
              [&plan](transport::Duration time) { plan.setLength(time); });
}

void declareGroupFlags(CLI::App& app, Plan& plan) {
  using transport::Duration;
  using Link = transport::LinkConditions;
  const auto setLinks = [&plan](auto Link::* condition, auto value) {
    for (Group& group : plan.groups) {
      // Named, because with .* on a conditional expression g++ 12 assigns to a copy.
      Link& link = group.link ? *group.link : group.link.emplace();
      link.*condition = value;
    }
  };
  const auto setMatch = [&plan](const std::string& match) {
    for (Group& group : plan.groups) group.join.match = match;
  };
  const auto transportNamed = [](const std::string& text) -> std::optional<TransportKind> {
    if (text != "udp" && text != "ws") return std::nullopt;
    return text == "ws" ? TransportKind::WebSocket : TransportKind::Udp;
  };
  app.add_option_function<std::string>("--match", setMatch,
                                       "The match type to join; by default the server's first");
  addParsed(app, "--transport", "udp, the default, or ws", transportNamed, "udp or ws",
            [&plan](TransportKind kind) {
              for (Group& group : plan.groups) group.join.transport = kind;
            });
  addDuration(app, "--rtt", "Added round trip, half in each direction",
              [setLinks](Duration time) { setLinks(&Link::delay, time / 2); });
  addDuration(app, "--jitter", "How far each datagram's delay varies either way",
              [setLinks](Duration time) { setLinks(&Link::jitter, time); });
  addShare(app, "--loss", "Datagrams lost, in each direction",
           [setLinks](double share) { setLinks(&Link::loss, share); });
}

/// Flags take effect in the order in which they are declared, so each overrides the scenario.
void declareFlags(CLI::App& app, Plan& plan, Wishes& wishes) {
  app.add_option_function<std::string>(
         "scenario", [&plan](const std::string& file) { plan = readScenario(file, plan); },
         "A scenario in TOML, which the flags override")
      ->type_name("FILE");
  app.add_option("--url", plan.url, "The server's public API")->capture_default_str();
  declareSizeFlags(app, plan);
  declareGroupFlags(app, plan);
  addShare(app, "--verify", "Bots that decode and check state; by default all",
           [&plan](double share) { plan.verify = share; });
  app.add_option_function<std::vector<std::string>>(
         "--threshold", [&plan](const std::vector<std::string>& texts) { overrideThresholds(plan, texts); },
         "A condition on a measure, such as 'tick_lateness_ms.p99<16'")
      ->allow_extra_args(false);
  CLI::Option* search = app.add_flag("--find-capacity", wishes.findCapacity,
                                     "Search for the most clients that keep the thresholds");
  app.add_option("--max-clients", wishes.mostClients, "Where that search stops")
      ->capture_default_str()
      ->check(CLI::Range(std::size_t{1}, maxClients).description(""))
      ->needs(search);
  app.add_option("--json", wishes.jsonFile, "Write the report to this file too")->type_name("FILE");
  app.add_option("--html", wishes.htmlFile, "Write the report as a page with charts")->type_name("FILE");
  app.add_option("--threads", plan.threads, "For the bots; by default one for each 512, up to one a core")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_option("--seed", plan.seed, "For the bots' input, links and churn")->capture_default_str();
  app.add_option("--ca-file", plan.caFile, "Trust these certificates, for HTTPS")->type_name("FILE");
  app.footer(
      "MATCHWOOD_API_KEY, if set, is sent with each join and lifts the server's limits on one address.\n"
      "Exits 0 if every threshold held, 99 if one was breached, and otherwise if the run was not completed.");
}

void writeReportFile(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  std::ofstream file{path};
  if (!(file << text << std::flush))
    throw std::system_error{errno, std::system_category(), "cannot write " + path};
}

Report runWithProgress(const Plan& plan, const Wishes& wishes) {
  ProgressDisplay display;
  const double joining = plan.stages.empty() ? static_cast<double>(plan.clients) / plan.joinsPerSecond : 0;
  const double length = joining + Seconds{plan.length()}.count();
  const RunHooks hooks{.onProgress = [&](const Sample& sample) { display.show(sample, length); },
                       .interrupted = [] { return interruptedAt.load() != transport::Time::max(); },
                       .onTrial = [&](const Trial& trial) { display.say(trial.describe()); }};
  return wishes.findCapacity ? findCapacity(plan, wishes.mostClients, hooks) : run(plan, hooks);
}

void checkReportFiles(const Wishes& wishes) {
  for (const std::string& path : {wishes.jsonFile, wishes.htmlFile}) {
    if (path.ends_with(".toml"))
      throw std::invalid_argument{fmt::format("a report would overwrite {}: name a file for it", path)};
  }
  if (!wishes.jsonFile.empty() && wishes.jsonFile == wishes.htmlFile)
    throw std::invalid_argument{"--json and --html need a file each"};
}

int runAndReport(const Plan& plan, const Wishes& wishes) {
  checkReportFiles(wishes);
  // Finds a bad path before the run, and leaves no earlier report to be taken for this one.
  writeReportFile(wishes.jsonFile, "");
  writeReportFile(wishes.htmlFile, "");
  std::signal(SIGINT, onInterrupt);
  std::signal(SIGTERM, onInterrupt);
  const Report report = runWithProgress(plan, wishes);
  fmt::print("\n{}", report.summary());
  writeReportFile(wishes.jsonFile, report.json());
  writeReportFile(wishes.htmlFile, report.html());
  if (report.interrupted) return 130;
  if (!report.completed()) return 1;
  return report.passed() ? 0 : 99;
}

int failToRun(const std::exception& error, int exitCode) {
  fmt::print(stderr, "matchwood-load: {}\n", error.what());
  return exitCode;
}

}  // namespace

int runCommandLine(int argc, const char* const* argv, Plan plan) {
  CLI::App app{"Puts bots in a Matchwood server, and reports how it held up"};
  Wishes wishes;
  declareFlags(app, plan, wishes);
  if (const char* key = std::getenv("MATCHWOOD_API_KEY")) plan.apiKey = key;
  try {
    app.parse(argc, argv);
    return runAndReport(plan, wishes);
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
