#include "host/hub.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// Room for a move's request.
constexpr std::size_t maxControlBytes = 32'768;
/// One very late tick weighs no more than this in the load.
constexpr double maxLoadSample = 1.5;
constexpr std::chrono::milliseconds hurriedFarewell{500};

transport::ChannelOptions channelOptionsFor(const Game& game) {
  transport::ChannelOptions options{.maxReceiveBytes = maxControlBytes};
  for (const MessageType& message : game.declared().messages) {
    if (message.options.from == Sender::Server) continue;
    options.maxReceiveBytes =
        std::max(options.maxReceiveBytes, maxMessageHeaderBytes + message.codec.type().maxPackedBytes());
  }
  return options;
}

Room* roomOf(const World* world) {
  while (world && !world->userData) world = world->parent();
  return world ? static_cast<Room*>(world->userData) : nullptr;
}

}  // namespace

ApiError retryLater(ErrorCode code, std::string message) {
  return {code, std::move(message), std::chrono::seconds{2}};
}

Hub::Hub(const Game& game, HostOptions options, std::vector<transport::DatagramSink*> sinks, Instant now)
    : context{.game = game,
              .options = std::move(options),
              .timestep = transport::Duration{std::chrono::seconds{1}} / game.ticksPerSecond(),
              .now = now},
      workers(sinks.size()),
      netcode(
          {.publicAddresses = context.options.publicAddresses,
           .admit = [this](std::uint64_t clientId,
                           const transport::UserData& userData) { return seatOfTicket(clientId, userData); },
           // A seat can have a connection that is being replaced, or told goodbye, besides its own.
           .maxConnections = static_cast<std::uint32_t>(2 * context.options.maxPlayers + 64),
           .ticketLifetime = context.options.ticketLifetime,
           .timeout = context.options.connectionTimeout},
          now),
      jobs(context.options.jobThreads, context.options.onJobThread),
      root(makeRoot(game)),
      welcome_(control::encode(
          control::Welcome{protocolVersion, game.ticksPerSecond(), encodeSchema(game.schema())})),
      channelOptions_(channelOptionsFor(game)),
      seeds_(context.options.seed.value_or(0)) {
  if (game.matchTypes().empty())
    throw std::invalid_argument("the game has no match type: add one with Game::match");
  if (welcome_.size() > transport::maxMessageBytes) {
    throw std::invalid_argument("the game's schema takes more than 256 kB: declare fewer types or labels");
  }
  Ticker& ticker = root->ticker();
  ticker.setWorkers(sinks.size());
  for (std::size_t index = 0; index < sinks.size(); ++index) workers[index].sink = sinks[index];
  ticker.onFailure([this](const SceneFailure& failure) { noteFailure(failure); });
  ticker.wrapScenes([this](SceneTask& task) {
    if (!task.world.userData) return task.run();
    static_cast<Room*>(task.world.userData)->runTick(task, workers[task.worker]);
  });
  root->scheduler().beforeTick([this](World& world) { context.due = world.ticker().deadline(); });
}

Hub::~Hub() { closeNow(); }

bool Hub::tickIfDue() {
  if (context.now < root->ticker().nextDeadline()) return false;
  const Instant started = context.options.clock();
  takeAuthentications();
  takeJobResults();
  if (!root->ticker().tickIfDue(context.now)) return false;
  runBarrier();
  tendFarewells();
  if (drainDeadline && rooms.empty() && jobs.outstanding() > 0 && !std::exchange(saidJobsRemain_, true)) {
    log(Severity::Info, {}, "No match is left. Jobs to wait for: " + std::to_string(jobs.outstanding()));
  }
  netcode.update(context.now, *workers.front().sink);
  gatherReport();

  const Instant ended = context.options.clock();
  report.duration = ended - started;
  const double share = std::chrono::duration<double>(ended - context.due) / context.timestep;
  totals.load +=
      (std::clamp(share, 0.0, maxLoadSample) - totals.load) / std::max(context.game.ticksPerSecond(), 8U);
  return true;
}

void Hub::runBarrier() {
  std::size_t roomsRun = 0;
  for (Worker& worker : workers) {
    for (const Room* room : worker.needReview) toReview_.push_back(room->serial);
    worker.needReview.clear();
    roomsRun += std::exchange(worker.roomsRun, 0);
  }
  // A room has no task once its game has disposed the scene.
  const bool someGone = roomsRun != rooms.size();
  const bool overdue = drainDeadline && context.now >= *drainDeadline;
  if (someGone || overdue) {
    for (const auto& [serial, room] : rooms) {
      if (overdue && !room->verdict) room->verdict = {EndReason::Shutdown, shutdownNotice};
      if (room->verdict || room->simulation.world->isDisposed()) toReview_.push_back(serial);
    }
  }
  std::ranges::sort(toReview_);
  for (const std::uint64_t serial : toReview_) {
    if (const auto found = rooms.find(serial); found != rooms.end()) review(*found->second);
  }
  toReview_.clear();
}

void Hub::noteFailure(const SceneFailure& failure) {
  const std::string where =
      failure.system.empty() ? "a hook or system" : "the system \"" + failure.system + '"';
  if (Room* room = roomOf(&failure.world)) {
    condemn(*room, where, failure.error);
    toReview_.push_back(room->serial);
  } else {
    log(Severity::Error, {}, where + " of the root world threw: " + describeError(failure.error));
  }
}

void Hub::takeJobResults() {
  for (JobRunner::Finished& job : jobs.takeFinished()) {
    const JobResult& result = job.done.result;
    ++counts()[result.ok ? Count::JobsDone : Count::JobsFailed];
    if (!result.ok) log(Severity::Error, job.matchId, "a job threw: " + result.text);
    if (Room* room = findRoom(job.matchId)) room->record.events.emplace_back(std::move(job.done));
  }
}

void Hub::tendFarewells() {
  Worker& worker = workers.front();
  std::erase_if(farewells, [&](const Farewell& farewell) {
    Link& link = *farewell.link;
    Link::Packet packet;
    while (link.receive(worker, packet)) {
      while (link.nextMessage()) {
      }
    }
    if (link.connection().isOpen() && !link.delivered() && context.now < farewell.until) {
      link.flush(worker, context.now, {});
      return false;
    }
    link.connection().close(*worker.sink);
    return true;
  });
}

void Hub::gatherReport() {
  report.matches.clear();
  report.links.clear();
  for (Worker& worker : workers) {
    report.matches.insert(report.matches.end(), worker.matchSamples.begin(), worker.matchSamples.end());
    report.links.insert(report.links.end(), worker.linkSamples.begin(), worker.linkSamples.end());
    worker.matchSamples.clear();
    worker.linkSamples.clear();
  }
}

void Hub::drain(Instant deadline) {
  const bool first = !drainDeadline;
  drainDeadline = std::min(deadline, drainDeadline.value_or(deadline));
  if (!first) return;
  for (auto next = rooms.begin(); next != rooms.end();) {
    Room& room = *(next++)->second;
    room.record.events.emplace_back(record::Drain{});
    settle(room);
  }
}

void Hub::closeNow() {
  drainDeadline = context.now;
  farewellPatience_ = hurriedFarewell;
  for (Farewell& farewell : farewells)
    farewell.until = std::min(farewell.until, context.now + hurriedFarewell);
  while (!rooms.empty()) closeRoom(*rooms.begin()->second, {EndReason::Shutdown, shutdownNotice});
  for (auto& [number, pending] : std::exchange(pendingJoins, {})) {
    answerJoin(pending, retryLater(ErrorCode::Draining, shutdownNotice));
  }
}

}  // namespace matchwood::hosting
