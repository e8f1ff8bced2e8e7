#include "host/profiler.hpp"

namespace matchwood {

ClientUsage& ClientUsage::operator+=(const ClientUsage& more) {
  bytesSent += more.bytesSent;
  bytesReceived += more.bytesReceived;
  inputBytes += more.inputBytes;
  for (const auto& [field, bits] : more.state.bits) state.bits[field] += bits;
  state.pageBytes += more.state.pageBytes;
  state.snapshots += more.state.snapshots;
  state.overBudget += more.state.overBudget;
  for (const auto& [type, both] : more.messages) {
    for (const auto way : {&BothWays::sent, &BothWays::received}) {
      (messages[type].*way).count += (both.*way).count;
      (messages[type].*way).bytes += (both.*way).bytes;
    }
  }
  sendRate = more.sendRate;
  return *this;
}

std::string_view name(TickStage stage) {
  constexpr std::array<std::string_view, tickStages> names{"receive", "simulate", "capture", "views",
                                                           "rules",   "journal",  "encode",  "send"};
  return names[static_cast<std::size_t>(stage)];
}

namespace hosting {
namespace {

MatchProfile::Seconds& timeIn(MatchProfile& profile, TickStage stage) {
  return profile.stages[static_cast<std::size_t>(stage)];
}

}  // namespace

Profiler::Profiler(const std::function<Instant()>& clock, const Simulation& simulation, Views& views,
                   std::vector<Visit>& visits)
    : clock_(clock), simulation_(simulation), views_(views), visits_(visits) {
  views_.measureRules(&rules_);
}

Profiler::~Profiler() {
  views_.measureRules(nullptr);
  for (Visit& visit : visits_) visit.measure(nullptr);
  for (const Window& window : windows_) window.answer(ApiError{ErrorCode::NotFound, "the match has ended"});
}

void Profiler::add(transport::Duration duration, Answer<MatchProfile> answer) {
  windows_.push_back({duration, std::move(answer)});
}

bool Profiler::beginTick(Instant now) {
  for (Visit& visit : visits_) {
    if (!visit.meter()) visit.measure(std::make_unique<Meter>(Meter{clock_}));
    if (visit.link()) visit.meter()->read(visit.link()->connection().traffic());
  }
  const auto isOver = [now](const Window& window) {
    return window.start && now - *window.start >= window.duration;
  };
  if (std::ranges::any_of(windows_, [&](const Window& window) { return !window.start || isOver(window); })) {
    collectAll();
    for (Window& window : windows_) {
      if (isOver(window)) finish(window, now);
    }
    windows_.remove_if(isOver);
    for (Window& window : windows_) {
      if (window.start) continue;
      window.start = now;
      window.systemsAtStart = simulation_.world().scheduler().timings();
    }
  }
  lastLap_ = clock_();
  return !windows_.empty();
}

void Profiler::lap(TickStage stage) {
  const Instant now = clock_();
  timeIn(uncollected_, stage) += now - std::exchange(lastLap_, now);
}

void Profiler::endTick(bool tookSnapshot) {
  MatchProfile::Seconds sending{}, encoding{};
  for (const Visit& visit : visits_) {
    if (!visit.meter()) continue;
    sending += std::exchange(visit.meter()->sending, {});
    encoding += std::exchange(visit.meter()->encoding, {});
  }
  // The visits of a large match are served on several threads, and so add up to more than the tick took.
  const MatchProfile::Seconds both = clock_() - lastLap_;
  if (sending > both) encoding *= both / sending;
  timeIn(uncollected_, TickStage::Encode) += encoding;
  timeIn(uncollected_, TickStage::Send) += both - encoding;
  ++uncollected_.ticks;
  uncollected_.snapshots += tookSnapshot ? 1 : 0;
}

void Profiler::collect(Visit& visit) {
  if (!visit.meter()) return;
  ClientUsage usage = std::exchange(visit.meter()->usage, {});
  if (visit.viewer()) usage.sendRate = visit.viewer()->sendRate();
  for (Window& window : windows_) {
    if (window.start) window.profile.clients[visit.player()] += usage;
  }
}

void Profiler::collectAll() {
  for (Visit& visit : visits_) collect(visit);
  const MatchProfile measured = std::exchange(uncollected_, {});
  const std::map<RuleId, RuleMeter::Use> uses = std::exchange(rules_.uses, {});
  for (Window& window : windows_) {
    if (!window.start) continue;
    MatchProfile& profile = window.profile;
    profile.ticks += measured.ticks;
    profile.snapshots += measured.snapshots;
    std::ranges::transform(profile.stages, measured.stages, profile.stages.begin(), std::plus{});
    for (const auto& [id, use] : uses) {
      MatchProfile::Rule& rule = profile.rules[id];
      if (views_.ruleSources().contains(id)) rule.source = views_.ruleSources().at(id);
      rule.calls += use.calls;
      rule.time += use.time;
    }
  }
}

void Profiler::finish(Window& window, Instant now) {
  MatchProfile& profile = window.profile;
  profile.duration = now - *window.start;
  // Rules run inside the views' stage, which bounds the estimates of their time.
  MatchProfile::Seconds& views = timeIn(profile, TickStage::Views);
  MatchProfile::Seconds estimated{};
  for (auto& [id, rule] : profile.rules) estimated += rule.time = std::max(rule.time, {});
  for (auto& [id, rule] : profile.rules) rule.time *= estimated > views ? views / estimated : 1;
  views -= timeIn(profile, TickStage::Rules) = std::min(estimated, views);

  const auto timedSeconds = [](const SystemTiming& system) {
    return system.meanSeconds * static_cast<double>(system.timedRuns);
  };
  // Systems may share a name, and then keep their order.
  std::multimap<std::string_view, const SystemTiming*> earlier;
  for (const SystemTiming& system : window.systemsAtStart) earlier.emplace(system.name, &system);
  for (const SystemTiming& system : simulation_.world().scheduler().timings()) {
    const auto [first, end] = earlier.equal_range(system.name);
    const SystemTiming before = first != end ? *earlier.extract(first).mapped() : SystemTiming{};
    if (system.timedRuns <= before.timedRuns) continue;
    profile.systems.emplace_back(system.name, std::max(timedSeconds(system) - timedSeconds(before), 0.0) /
                                                  static_cast<double>(system.timedRuns - before.timedRuns));
  }
  window.answer(std::move(profile));
}

}  // namespace hosting
}  // namespace matchwood
