#include "match/timers.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace matchwood::hosting {
namespace {

constexpr double longestTimer = 0x1p52;

void checkTiming(const Timers::Timing& timing) {
  if (!(timing.ticks >= 1 && timing.ticks * (static_cast<double>(timing.round) + 1) <= 4 * longestTimer))
    throw CheckpointError{"The checkpoint is damaged: a timer's time is out of range"};
}

/// Gives each timer of a set-up the one of an earlier set-up that it stands for: the next with the same time.
/// If as many of its kind are then left on both sides, their times were edited, and they pair up in order.
std::map<TimerId, TimerId> pairTimers(std::span<const Timers::Timing> now,
                                      std::span<const Timers::Timing> then) {
  std::map<TimerId, TimerId> pairs;
  for (const std::uint64_t round : {0U, 1U}) {
    std::multimap<double, TimerId> unpaired;
    for (const Timers::Timing& each : then) {
      if (each.round == round) unpaired.emplace(each.ticks, each.id);
    }
    std::vector<TimerId> left;
    for (const Timers::Timing& each : now) {
      if (each.round != round) continue;
      const auto same = unpaired.lower_bound(each.ticks);
      if (same != unpaired.end() && same->first == each.ticks) {
        pairs.emplace(each.id, unpaired.extract(same).mapped());
      } else {
        left.push_back(each.id);
      }
    }
    if (left.size() != unpaired.size()) continue;
    std::multiset<TimerId> inOrder;
    for (const auto& [ticks, id] : unpaired) inOrder.insert(id);
    for (auto next = left.begin(); const TimerId id : inOrder) pairs.emplace(*next++, id);
  }
  return pairs;
}

}  // namespace

TimerId Timers::add(double ticks, bool repeats, Task task) {
  if (!task.work) throw std::invalid_argument("a timer needs a function");
  if (repeats ? !(ticks > 0) : std::isnan(ticks))
    throw std::invalid_argument(repeats ? "every() needs a period above zero"
                                        : "after() needs a delay that is a number");
  if (timers_.size() == maxWaiting) throw std::length_error("a match has at most a million timers waiting");
  Timing timing{TimerId{++added_}, now_, std::clamp(ticks, 1.0, longestTimer), repeats ? 1U : 0U};
  schedule(timing);
  insert({std::make_shared<Task>(std::move(task)), timing});
  return timing.id;
}

void Timers::schedule(Timing& timing) const {
  // A time such as 0.1 s is a hair over its six ticks.
  constexpr double slack = 1e-6;
  const double ticks = timing.ticks * static_cast<double>(std::max<std::uint64_t>(timing.round, 1));
  timing.due = std::max(timing.start + static_cast<std::uint64_t>(std::ceil(ticks - slack)), now_ + 1);
}

void Timers::insert(Timer timer) {
  const Timing timing = timer.timing;
  timers_.emplace(timing.id, std::move(timer));
  order_.emplace(timing.due, timing.id);
}

bool Timers::cancel(TimerId id) {
  const auto timer = timers_.extract(id);
  return timer && order_.erase({timer.mapped().timing.due, id}) > 0;
}

void Timers::cancelAfter(TimerId id) {
  while (!timers_.empty() && timers_.rbegin()->first > id) cancel(timers_.rbegin()->first);
}

void Timers::runNext() {
  const TimerId id = order_.extract(order_.begin()).value().second;
  Timer& timer = timers_.at(id);
  const std::shared_ptr<Task> task = timer.task;
  if (timer.timing.round == 0) {
    timers_.erase(id);
  } else {
    ++timer.timing.round;
    schedule(timer.timing);
    order_.emplace(timer.timing.due, id);
  }
  task->work();
}

void Timers::endSetUp() {
  for (const auto& [id, timer] : timers_) madeBySetUp_.push_back(timer.timing);
  added_ = lastOfSetUps;
}

Timers::Image Timers::image() const {
  Image image{now_, added_, madeBySetUp_};
  for (auto each = timers_.begin(); each != timers_.end() && isOfSetUp(each->first); ++each)
    image.leftOfSetUp.push_back(each->second.timing);
  return image;
}

void Timers::restore(const Image& image) {
  std::ranges::for_each(image.madeBySetUp, checkTiming);
  std::ranges::for_each(image.leftOfSetUp, checkTiming);
  const std::map<TimerId, TimerId> pairs = pairTimers(madeBySetUp_, image.madeBySetUp);
  std::map<TimerId, Timing> left;
  for (const Timing& each : image.leftOfSetUp) left.emplace(each.id, each);

  now_ = image.now;
  added_ = std::max(image.added, lastOfSetUps);
  order_.clear();
  for (auto& [id, timer] : std::exchange(timers_, {})) {
    const auto pair = pairs.find(id);
    if (!isOfSetUp(id) || (pair != pairs.end() && !left.contains(pair->second))) continue;
    const Timing* saved = pair != pairs.end() ? &left.at(pair->second) : nullptr;
    Timing& timing = timer.timing;
    if (saved && saved->ticks == timing.ticks) {
      timing = {id, saved->start, saved->ticks, saved->round, saved->due};
    } else {
      timing.start = saved && timing.round == 0 ? saved->start : now_;
      schedule(timing);
    }
    insert(std::move(timer));
  }
}

void Timers::restore(const Timing& timing, Task task) {
  checkTiming(timing);
  if (isOfSetUp(timing.id) || timing.id > newest() || timers_.contains(timing.id))
    throw CheckpointError{"The checkpoint is damaged: a timer has no id of its own"};
  insert({std::make_shared<Task>(std::move(task)), timing});
}

}  // namespace matchwood::hosting
