#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <matchwood/load/run.hpp>
#include <matchwood/transport/units.hpp>

#include "part.hpp"
#include "progress.hpp"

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
  std::optional<Part> part;
  std::string partFile;
};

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

void declareReportFlags(CLI::App& app, Wishes& wishes) {
  app.add_option("--json", wishes.jsonFile, "Write the report to this file too")->type_name("FILE");
  app.add_option("--html", wishes.htmlFile, "Write the report as a page with charts")->type_name("FILE");
}

void declarePartFlags(CLI::App& app, Wishes& wishes) {
  CLI::Option* part =
      addParsed(app, "--part", "Play this machine's share of the bots, for `merge` to report on", parsePart,
                "a part and how many there are, such as 2/4, up to 1000",
                [&wishes](const Part& given) { wishes.part = given; });
  CLI::Option* start = addParsed(app, "--start-at", "When all parts start", parseMoment,
                                 "seconds since 1970, or a time such as 2030-01-31T12:00:00Z",
                                 [&wishes](std::chrono::system_clock::time_point at) {
                                   if (wishes.part) wishes.part->start = at;
                                 });
  part->type_name("K/N")->needs(start)->excludes("--find-capacity", "--json", "--html");
  start->type_name("TIME")->needs(part);
  app.add_option("--part-file", wishes.partFile, "For what this part measured; by default part-K-of-N.json")
      ->type_name("FILE")
      ->needs(part);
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
  declareReportFlags(app, wishes);
  declarePartFlags(app, wishes);
  app.add_option("--threads", plan.threads, "For the bots; by default one for each 512, up to one a core")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_option("--seed", plan.seed, "For the bots' input, links and churn")->capture_default_str();
  app.add_option("--ca-file", plan.caFile, "Trust these certificates, for HTTPS")->type_name("FILE");
  app.footer(
      "`merge FILE...` makes one report from the files of a run's parts.\n"
      "MATCHWOOD_API_KEY, if set, is sent with each join and lifts the server's limits on one address.\n"
      "Exits 0 if every threshold held, 99 if one was breached, and otherwise if the run was not completed.");
}

void writeReportFile(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  std::ofstream file{path};
  if (!(file << text << std::flush))
    throw std::system_error{errno, std::system_category(), "cannot write " + path};
}

/// From here on, a signal ends the run early.
RunHooks hooksFor(const Plan& plan, ProgressDisplay& display) {
  std::signal(SIGINT, onInterrupt);
  std::signal(SIGTERM, onInterrupt);
  const double joining = plan.stages.empty() ? static_cast<double>(plan.clients) / plan.joinsPerSecond : 0;
  const double length = joining + Seconds{plan.length()}.count();
  return {.onProgress = [&display, length](const Sample& sample) { display.show(sample, length); },
          .interrupted = [] { return interruptedAt.load() != transport::Time::max(); },
          .onTrial = [&display](const Trial& trial) { display.say(trial.describe()); }};
}

Report runWithProgress(const Plan& plan, const Wishes& wishes) {
  ProgressDisplay display;
  const RunHooks hooks = hooksFor(plan, display);
  return wishes.findCapacity ? findCapacity(plan, wishes.mostClients, hooks) : run(plan, hooks);
}

void checkReportFiles(const Wishes& wishes) {
  for (const std::string& path : {wishes.jsonFile, wishes.htmlFile, wishes.partFile}) {
    if (path.ends_with(".toml"))
      throw std::invalid_argument{fmt::format("a report would overwrite {}: name a file for it", path)};
  }
  if (!wishes.jsonFile.empty() && wishes.jsonFile == wishes.htmlFile)
    throw std::invalid_argument{"--json and --html need a file each"};
}

/// Finds a bad path before the work, and leaves no earlier report to be taken for this one.
void clearReportFiles(const Wishes& wishes) {
  checkReportFiles(wishes);
  for (const std::string& path : {wishes.jsonFile, wishes.htmlFile, wishes.partFile})
    writeReportFile(path, "");
}

int deliver(const Report& report, const Wishes& wishes) {
  fmt::print("\n{}", report.summary());
  writeReportFile(wishes.jsonFile, report.json());
  writeReportFile(wishes.htmlFile, report.html());
  if (report.interrupted) return 130;
  if (!report.completed()) return 1;
  return report.passed() ? 0 : 99;
}

int runAndReport(const Plan& plan, const Wishes& wishes) {
  clearReportFiles(wishes);
  return deliver(runWithProgress(plan, wishes), wishes);
}

int runAndKeepPart(const Plan& plan, Wishes wishes) {
  const Part& part = *wishes.part;
  if (wishes.partFile.empty()) wishes.partFile = fmt::format("part-{}-of-{}.json", part.number, part.of);
  clearReportFiles(wishes);
  ProgressDisplay display;
  const RunHooks hooks = hooksFor(plan, display);
  if (const Seconds wait = part.start - std::chrono::system_clock::now(); wait.count() > 0)
    display.say(fmt::format("Part {} of {} starts in {:.1f} s.", part.number, part.of, wait.count()));
  const PartResult result = runPart(plan, part, hooks);
  writeReportFile(wishes.partFile, textOf(result));
  display.say(fmt::format("Wrote {}. Give all parts' files to `merge` for the report.", wishes.partFile));
  return result.seen.interrupted ? 130 : 0;
}

int mergeAndReport(const std::vector<std::string>& files, const std::vector<std::string>& thresholds,
                   const Wishes& wishes) {
  for (const std::string& path : {wishes.jsonFile, wishes.htmlFile}) {
    if (!isPartFile(path)) continue;
    throw std::invalid_argument{
        fmt::format("a report would overwrite the part {}: name a file for it", path)};
  }
  clearReportFiles(wishes);
  return deliver(mergeParts(files, thresholds), wishes);
}

int failToRun(const std::exception& error, int exitCode) {
  fmt::print(stderr, "matchwood-load: {}\n", error.what());
  return exitCode;
}

int parseAndDo(CLI::App& app, int argc, const char* const* argv, const std::function<int()>& work) {
  try {
    app.parse(argc, argv);
    return work();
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

int runMerge(int argc, const char* const* argv) {
  CLI::App app{"Makes one report from the files that the parts of a run wrote"};
  Wishes wishes;
  std::vector<std::string> files, thresholds;
  app.add_option("files", files, "One for each part")->type_name("FILE")->required();
  app.add_option("--threshold", thresholds, "A condition on a measure, in place of the run's own")
      ->allow_extra_args(false);
  declareReportFlags(app, wishes);
  return parseAndDo(app, argc, argv, [&] { return mergeAndReport(files, thresholds, wishes); });
}

}  // namespace

int runCommandLine(int argc, const char* const* argv, Plan plan) {
  if (argc > 1 && std::string_view{argv[1]} == "merge") return runMerge(argc - 1, argv + 1);
  CLI::App app{"Puts bots in a Matchwood server, and reports how it held up"};
  Wishes wishes;
  declareFlags(app, plan, wishes);
  if (const char* key = std::getenv("MATCHWOOD_API_KEY")) plan.apiKey = key;
  return parseAndDo(app, argc, argv,
                    [&] { return wishes.part ? runAndKeepPart(plan, wishes) : runAndReport(plan, wishes); });
}

}  // namespace matchwood::load
