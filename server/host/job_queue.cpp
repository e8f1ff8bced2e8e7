#include "host/job_queue.hpp"

#include <algorithm>
#include <bit>

#include "matchwood/transport/units.hpp"

namespace matchwood::hosting {
namespace {

using JobEvent = request::JobOrigin::Event;

constexpr const char* behindHungJob = "an earlier job of this match has hung";

/// Such as "the job from game.cpp:30, started at tick 7 by player 2's leave,".
std::string describeJob(const QueuedJob& job) {
  const std::string_view file = job.where.file_name();
  std::string text = "the job from " + std::string{file.substr(file.rfind('/') + 1)} + ':' +
                     std::to_string(job.where.line()) + ", started at tick " + std::to_string(job.tick);
  if (job.origin.event != JobEvent::Other) {
    text += " by player " + std::to_string(static_cast<std::uint32_t>(job.origin.player)) +
            (job.origin.event == JobEvent::Join ? "'s join" : "'s leave");
  }
  return text + ',';
}

void forgetFinished(Handovers::List& handovers) {
  std::erase_if(handovers, [](const auto& each) { return each->finished; });
}

}  // namespace

JobQueue::JobQueue(Duration timeout) : timeout_(timeout > Duration{} ? timeout : Duration::max() / 2) {}

JobQueue::Lane& JobQueue::laneOf(const std::string& matchId) {
  const auto [entry, isNew] = lanes_.try_emplace(matchId);
  if (isNew) entry->second.matchId = matchId;
  return entry->second;
}

void JobQueue::add(const std::string& matchId, QueuedJob job) {
  Lane& lane = laneOf(matchId);
  ++lane.jobs;
  ++size_;
  if (lane.state == Lane::State::Hung && giveUp(lane, job, behindHungJob)) return;
  lane.steps.emplace_back(std::move(job));
  advance(matchId);
}

void JobQueue::add(const std::string& matchId, request::Arrived arrived) {
  Handovers::List awaited = handovers_.takeAwaited({matchId, arrived.player});
  forgetFinished(awaited);
  if (awaited.empty()) return;
  for (const auto& handover : awaited) {
    if (now_ < handover->overdueAt) handover->waitingMatches.push_back(matchId);
  }
  laneOf(matchId).steps.emplace_back(Arrival{arrived.player, std::move(awaited)});
  advance(matchId);
}

void JobQueue::add(const std::string& matchId, request::Departed departed) {
  std::shared_ptr<Handover> handover = handovers_.takeOpen({matchId, departed.player});
  if (!handover) return;
  laneOf(matchId).steps.emplace_back(Departure{departed.player, std::move(handover)});
  advance(matchId);
}

void JobQueue::close(const std::string& matchId) {
  for (auto& [player, handover] : handovers_.takeAllOpen(matchId))
    laneOf(matchId).steps.emplace_back(Departure{player, std::move(handover)});
  advance(matchId);
}

void JobQueue::advance(const std::string& matchId) {
  for (toAdvance_.push_back(matchId); !toAdvance_.empty(); toAdvance_.pop_front()) {
    const auto found = lanes_.find(toAdvance_.front());
    if (found == lanes_.end()) continue;
    Lane& lane = found->second;
    if (atArrivals_.erase(lane.matchId) > 0) lane.state = Lane::State::Open;
    if (lane.state != Lane::State::Open) continue;
    while (!lane.steps.empty() &&
           std::visit([&](auto& step) { return take(lane, step); }, lane.steps.front()))
      lane.steps.pop_front();
    if (lane.steps.empty() && lane.unsaved.empty() && lane.barred.empty()) lanes_.erase(found);
  }
}

bool JobQueue::take(Lane& lane, QueuedJob& job) {
  const PlayerId own = job.origin.player;
  // A job from a system or another hook could be anybody's load, if its result goes back to the match.
  const bool forAnybody = job.origin.event == JobEvent::Other && job.awaited && !job.isSave;
  std::vector<PlayerId> stale;
  for (auto& [player, handovers] : lane.unsaved) {
    forgetFinished(handovers);
    if (!handovers.empty() && (forAnybody || (job.origin.event == JobEvent::Join && player == own)))
      stale.push_back(player);
  }
  const bool refused = lane.barred.contains(own) || std::ranges::count(stale, own) > 0;
  if (refused) drop(lane, job, "the user's save from an earlier match had not finished in time");
  for (const PlayerId player : stale) bar(lane, player);
  if (refused) return true;

  lane.state = Lane::State::Ready;
  if (ready_.empty()) readySince_ = now_;
  ready_.push_back(&lane);
  return false;
}

bool JobQueue::take(Lane& lane, Arrival& arrival) {
  forgetFinished(arrival.awaited);
  if (std::ranges::any_of(arrival.awaited, [this](const auto& each) { return now_ < each->overdueAt; })) {
    lane.state = Lane::State::AtArrival;
    atArrivals_.insert(lane.matchId);
    return false;
  }
  if (!arrival.awaited.empty()) lane.unsaved.emplace(arrival.player, std::move(arrival.awaited));
  return true;
}

bool JobQueue::take(Lane& lane, Departure& departure) {
  lane.unsaved.erase(departure.player);
  lane.barred.erase(departure.player);
  handovers_.finish(*departure.handover);
  for (std::string& matchId : departure.handover->waitingMatches) toAdvance_.push_back(std::move(matchId));
  return true;
}

void JobQueue::bar(Lane& lane, PlayerId player) {
  news_.push_back({.matchId = lane.matchId,
                   .error = "removed: its user left match " + lane.unsaved.at(player).front()->matchId +
                            ", whose jobs have not finished within " + transport::formatDuration(timeout_),
                   .barred = player});
  lane.unsaved.erase(player);
  lane.barred.insert(player);
}

JobQueue::Started JobQueue::start() {
  Lane& lane = *ready_.front();
  ready_.pop_front();
  running_.push_back(&lane);
  lane.state = Lane::State::Running;
  lane.runningSince = readySince_ = now_;
  auto& job = std::get<QueuedJob>(lane.steps.front());
  return {lane.matchId, job.tick, std::move(job.work)};
}

void JobQueue::finish(const std::string& matchId, JobResult result) {
  Lane& lane = lanes_.at(matchId);
  const auto& job = std::get<QueuedJob>(lane.steps.front());
  JobNews& news = news_.emplace_back(JobNews{.matchId = matchId});
  if (lane.state == Lane::State::Hung) {
    news.error =
        describeJob(job) + " had hung, and " + (result.ok ? "has finished" : "threw: " + result.text);
    news.hangs = false;
  } else {
    if (!result.ok) news.error = "a job threw: " + result.text;
    news.count = result.ok ? Count::JobsDone : Count::JobsFailed;
    news.done = record::JobDone{job.number, std::move(result)};
  }
  lane.steps.pop_front();
  --lane.jobs;
  --size_;
  lastFinish_ = now_;
  lane.state = Lane::State::Open;
  std::erase(running_, &lane);
  advance(matchId);
}

void JobQueue::pass(Duration time) {
  now_ += time;
  for (Lane* lane : running_) {
    if (lane->state == Lane::State::Running && now_ - lane->runningSince >= timeout_) declareHung(*lane);
  }
  if (!atArrivals_.empty()) {
    for (const std::string& matchId : std::vector(atArrivals_.begin(), atArrivals_.end())) advance(matchId);
  }
  if (ready_.empty() || now_ - readySince_ < timeout_) return;
  for (Lane* lane : std::exchange(ready_, {})) {
    giveUpFrom(*lane, 0, "no thread has been free for it");
    lane->state = Lane::State::Open;
    advance(lane->matchId);
  }
}

void JobQueue::declareHung(Lane& lane) {
  lane.state = Lane::State::Hung;
  const auto& job = std::get<QueuedJob>(lane.steps.front());
  const std::string fault = "has not returned for " + transport::formatDuration(timeout_);
  news_.push_back({.matchId = lane.matchId, .count = Count::JobsFailed});
  news_.push_back({.matchId = lane.matchId,
                   .error = "a job hung: " + describeJob(job) + ' ' + fault,
                   .count = Count::JobsHung,
                   .done = record::JobDone{job.number, {false, "the job " + fault}},
                   .hangs = true});
  giveUpFrom(lane, 1, behindHungJob);
}

void JobQueue::giveUpFrom(Lane& lane, std::size_t first, const char* why) {
  const auto from = lane.steps.begin() + static_cast<std::ptrdiff_t>(first);
  std::vector<Step> waiting(std::make_move_iterator(from), std::make_move_iterator(lane.steps.end()));
  lane.steps.erase(from, lane.steps.end());
  for (Step& step : waiting) {
    auto* job = std::get_if<QueuedJob>(&step);
    if (!job || !giveUp(lane, *job, why)) lane.steps.push_back(std::move(step));
  }
}

// What the game would not hear of, or could not start again, is better done late than never.
bool JobQueue::giveUp(Lane& lane, QueuedJob& job, const char* why) {
  if (!std::exchange(job.awaited, false)) return false;
  job.isSave ? fail(lane, job, std::string{"still waits: "} + why) : drop(lane, job, why);
  return !job.isSave;
}

void JobQueue::fail(Lane& lane, QueuedJob& job, const std::string& text) {
  news_.push_back({.matchId = lane.matchId,
                   .error = std::has_single_bit(++lane.failures) ? describeJob(job) + ' ' + text : "",
                   .count = Count::JobsFailed,
                   .done = record::JobDone{job.number, {false, "the job " + text}}});
}

void JobQueue::drop(Lane& lane, QueuedJob& job, const std::string& why) {
  fail(lane, job, "was not run: " + why);
  news_.back().discarded = std::move(job.work);
  --lane.jobs;
  --size_;
}

void JobQueue::beginStop() {
  if (!std::exchange(stopping_, true)) lastFinish_ = now_;
}

std::size_t JobQueue::runningFor(Duration time) const {
  return std::ranges::count_if(running_, [&](const Lane* lane) { return now_ - lane->runningSince >= time; });
}

std::size_t JobQueue::size(const std::string& matchId) const {
  const auto found = lanes_.find(matchId);
  return found != lanes_.end() ? found->second.jobs : 0;
}

std::size_t JobQueue::stuck() const {
  std::size_t jobs = 0;
  for (const Lane* lane : running_) jobs += lane->state == Lane::State::Hung ? lane->jobs : 0;
  return jobs;
}

bool JobQueue::isWorthWaitingFor() const {
  if (size_ == 0 || (stopping_ && now_ - lastFinish_ > timeout_)) return false;
  return !ready_.empty() || !atArrivals_.empty() || running() > hung();
}

}  // namespace matchwood::hosting
