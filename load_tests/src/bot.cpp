#include "bot.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using transport::Duration;
using transport::Time;

constexpr Duration streamPollInterval = 4ms;
constexpr Duration collectInterval = 250ms;

/// Spreads the share evenly over the bots, starting with the first.
bool verifies(std::size_t index, double share) {
  return std::ceil(static_cast<double>(index + 1) * share) > std::ceil(static_cast<double>(index) * share);
}

std::uint64_t seedOf(const Plan& plan, std::size_t index) { return (plan.seed << 32U) + index; }

JoinOptions joinOptionsOf(const Group& group, const Place& place) {
  JoinOptions join = group.join;
  if (join.name.empty()) join.name = "bot {n}";
  for (std::string* text : {&join.name, &join.credentials}) *text = numbered(*text, place.index + 1);
  for (Properties* properties : {&join.options, &join.profile}) {
    for (auto& [key, text] : *properties) text = numbered(text, place.index + 1);
  }
  if (!group.credentials.empty()) join.credentials = group.credentials[place.ordinal];
  return join;
}

std::string causeOf(const Ending& ending) {
  const std::string cause{ending.error ? name(ending.error->code) : name(ending.reason)};
  const std::string& message = ending.error ? ending.error->message : ending.message;
  return message.empty() ? cause : cause + ": " + message;
}

}  // namespace

Bot::Bot(const Plan& plan, const Place& place, std::shared_ptr<Http> http, Totals& totals, Time due)
    : group_{plan.groups[place.group]},
      totals_{totals},
      place_{place},
      socket_{group_.join.transport == TransportKind::Udp
                  ? std::make_shared<BotSocket>(group_.link, seedOf(plan, place.index))
                  : nullptr},
      watchesStream_{!socket_ && (group_.link || place.ordinal < 16 || place.ordinal % 16 == 0)},
      client_{{.url = plan.url,
               .http = std::move(http),
               .io = socket_,
               .link = socket_ ? std::nullopt : group_.link,
               .linkSeed = seedOf(plan, place.index),
               .transport = group_.join.transport,
               .decode = !group_.bot.empty() || verifies(place.ordinal, plan.verify),
               .webSocketFallback = false}},
      meter_{client_, totals, socket_ || watchesStream_, group_.link.value_or(transport::LinkConditions{})},
      now_{due} {
  const auto record = [&plan, &totals](std::string_view measure, double value) {
    if (std::ranges::count(plan.measures, measure) == 0)
      throw std::invalid_argument{"a bot records \"" + std::string{measure} +
                                  "\", which Plan::measures lacks"};
    totals.custom[std::string{measure}].add(value);
  };
  const BotContext context{client_, place.index, seedOf(plan, place.index), record};
  std::seed_seq mixed{place.index, plan.seed};
  random_.seed(mixed);
  listen();
  script_.emplace(group_, context, totals);
  if (!group_.bot.empty()) behavior_ = plan.bots.at(group_.bot)(context);
  if (plan.onClient) plan.onClient(client_, place.index);
  join(due);
}

void Bot::listen() {
  client_.onJoined([this](const control::Joined& /*joined*/) { joined(); });
  client_.onTick([this](std::uint64_t number, bool sends) { ticked(number, sends); });
  client_.onSnapshot([this](const SnapshotInfo& snapshot) { meter_.snapshotCame(snapshot); });
  client_.onMessage(
      [this](const Record& /*message*/, std::uint64_t /*tick*/) { ++totals_[Count::MessagesReceived]; });
  client_.onRefused([this](const std::string& message, const std::string& reason) {
    // What was on its way when the bot left, or its match ended, has not failed.
    if (client_.state() == ClientState::Playing) totals_.failMessage(message, reason);
  });
}

std::optional<Time> Bot::wake(Time now) {
  if (now >= pollDue_) {
    catchUp(now);
    churn();
    if (now >= collectDue_) {
      meter_.collect(now);
      listMemory();
      collectDue_ = now + collectInterval;
    }
    pollDue_ = nextPoll();
  }
  if (step_ == Step::Leaving && now >= stepTime_) return std::nullopt;
  if (!socket_) return pollDue_;
  socket_->flush(now);
  return std::min(pollDue_, socket_->flushDue());
}

void Bot::listMemory() {
  thread_local MemoryList list;
  list.clear();
  list.add(this);
  if (socket_) list.add(socket_.get());
  meter_.listMemory(list);
  script_->listMemory(list);
  list.addPoll(client_);
  footprint_.assign(list);
}

void Bot::catchUp(Time now) {
  if (socket_) socket_->replay(now, [this](Time arrived) { pollAt(arrived); });
  pollAt(now);
}

void Bot::pollAt(Time time) {
  now_ = std::max(now_, time);
  client_.poll(now_);
  followClient();
}

Duration Bot::ticks(double count) const {
  return std::chrono::ceil<Duration>(Seconds{count / client_.ticksPerSecond()});
}

Time Bot::nextPoll() {
  if (step_ == Step::Away) return std::min(stepTime_, now_ + 50ms);
  if (step_ == Step::Leaving) return now_ + 10ms;
  // The longer a join waits, the less a millisecond matters, and a crowd that waits must stay cheap.
  if (step_ != Step::Playing) return now_ + std::clamp<Duration>((now_ - stepTime_) / 32, 1ms, 30ms);
  const std::uint64_t left = ticksPerPacket_ == 0 ? 1 : ticksPerPacket_ - tick_ % ticksPerPacket_;
  packetDue_ = now_ + ticks(static_cast<double>(left) - client_.tickFraction());
  return watchesStream_ ? std::min(packetDue_, now_ + streamPollInterval) : packetDue_;
}

void Bot::join(Time due) {
  JoinOptions options = joinOptionsOf(group_, place_);
  step_ = resume_.empty() ? Step::Joining : Step::Resuming;
  if (step_ == Step::Resuming)
    options = {.resume = std::exchange(resume_, {}), .credentials = options.credentials};
  stepTime_ = due;
  client_.join(options);
}

void Bot::joined() {
  if (step_ == Step::Joining) {
    totals_.add(Timing::Join, now_ - stepTime_);
    ++totals_[settled_ ? Count::Rejoins : Count::Joined];
    if (!std::exchange(settled_, true)) ++totals_[Count::Settled];
    leaveAt_ = drawEnd(group_.churn.leaveAfter);
  } else if (step_ == Step::Resuming || step_ == Step::Recovering) {
    totals_.add(Timing::Resume, now_ - stepTime_);
  }
  dropAt_ = drawEnd(group_.churn.dropAfter);
  step_ = Step::Playing;
  tick_ = ticksPerPacket_ = 0;
  packetDue_ = Time::max();
  meter_.beginStay(now_);
}

void Bot::ticked(std::uint64_t number, bool sends) {
  tick_ = number;
  if (!sends) return;
  if (ticksPerPacket_ == 0) ticksPerPacket_ = number;
  const Time due = std::min(packetDue_, now_);
  packetDue_ = due + ticks(static_cast<double>(ticksPerPacket_));
  if (client_.inputRecord() != nullptr) meter_.inputSent(number, due);
  script_->act(now_);
  if (behavior_) behavior_->act(now_);
}

void Bot::followClient() {
  if (step_ == Step::Away || step_ == Step::Leaving) return;
  const ClientState state = client_.state();
  if (state == ClientState::Playing) return;
  meter_.endStay(now_, /*connectionLost=*/state == ClientState::Resuming);
  if (state == ClientState::Ended) return ended();
  if (step_ != Step::Playing) return;
  stepTime_ = now_;
  step_ = state == ClientState::Resuming ? Step::Recovering : Step::Joining;
  if (step_ != Step::Recovering) return;
  ++totals_[Count::Lost];
  countCause(totals_.disconnects, "the connection was lost");
}

void Bot::ended() {
  meter_.endOutage(now_);
  const EndReason reason = client_.ending().reason;
  if (reason == EndReason::Finished || (reason == EndReason::Left && behavior_)) return join(now_);
  if (reason == EndReason::Shutdown && step_ != Step::Joining) {
    countCause(totals_.shutdowns, causeOf(client_.ending()));
  } else {
    fail(causeOf(client_.ending()));
  }
  ++totals_[Count::Gone];
  depart();
}

void Bot::fail(const std::string& cause) {
  if (step_ == Step::Joining) {
    ++totals_[Count::Failed];
    countCause(totals_.joinFailures, cause);
    if (!std::exchange(settled_, true)) ++totals_[Count::Settled];
  } else {
    ++totals_[Count::Dropped];
    countCause(totals_.disconnects, step_ == Step::Playing ? cause : "could not resume: " + cause);
  }
}

Time Bot::drawEnd(const std::optional<Duration>& mean) {
  if (!mean) return Time::max();
  return now_ + std::chrono::round<Duration>(*mean * std::uniform_real_distribution{0.5, 1.5}(random_));
}

void Bot::churn() {
  if (retiring_ && step_ != Step::Joining && step_ != Step::Resuming) return abandon();
  if (step_ == Step::Away && now_ >= stepTime_) return join(stepTime_);
  if (step_ != Step::Playing || now_ < std::min(leaveAt_, dropAt_)) return;
  meter_.endStay(now_);
  if (leaveAt_ <= dropAt_) {
    ++totals_[Count::ChurnLeaves];
    client_.leave();
  } else {
    ++totals_[Count::ChurnDrops];
    resume_ = client_.session().resume;
    client_.disconnect();
  }
  step_ = Step::Away;
  stepTime_ = now_ + group_.churn.away;
}

void Bot::retire(Time now) {
  retiring_ = true;
  if (step_ != Step::Leaving) catchUp(now);
  if (step_ == Step::Away && !resume_.empty()) join(now);
  if (step_ == Step::Recovering) fail("it was still trying when its time was up");
  if (step_ != Step::Joining && step_ != Step::Resuming) abandon();
}

void Bot::abandon() {
  if (step_ == Step::Joining || step_ == Step::Resuming) ++totals_[Count::Abandoned];
  if (step_ != Step::Leaving) depart();
}

void Bot::depart() {
  meter_.endStay(now_);
  meter_.endOutage(now_);
  meter_.collect(now_);
  const std::int64_t inView = std::ssize(client_.replica().entities());
  totals_[Count::Viewers] += inView > 0 ? 1 : 0;
  totals_[Count::EntitiesInView] += inView;
  client_.leave();
  step_ = Step::Leaving;
  // The goodbye must cross the simulated link, or else the seat would be held for a resume.
  stepTime_ = now_ + 100ms + (group_.link ? 4 * (group_.link->delay + group_.link->jitter) : 0s);
}

}  // namespace matchwood::load
