#include "match/timers.hpp"

#include <cmath>
#include <stdexcept>

namespace matchwood::hosting {

TimerId Timers::add(double ticks, bool repeats, Callback<void()> work) {
  constexpr double never = 0x1p52;
  if (!work) throw std::invalid_argument("a timer needs a function");
  if (repeats ? !(ticks > 0) : std::isnan(ticks))
    throw std::invalid_argument(repeats ? "every() needs a period above zero"
                                        : "after() needs a delay that is a number");
  if (timers_.size() == maxWaiting) throw std::length_error("a match has at most a million timers waiting");
  const TimerId id{++added_};
  Timer timer{std::make_shared<Callback<void()>>(std::move(work)), now_, std::clamp(ticks, 1.0, never),
              repeats ? 1U : 0U};
  schedule(id, timers_.emplace(id, std::move(timer)).first->second);
  return id;
}

void Timers::schedule(TimerId id, Timer& timer) {
  // A time such as 0.1 s is a hair over its six ticks.
  constexpr double slack = 1e-6;
  const double ticks = timer.ticks * static_cast<double>(std::max<std::uint64_t>(timer.round, 1));
  timer.due = std::max(timer.start + static_cast<std::uint64_t>(std::ceil(ticks - slack)), now_ + 1);
  order_.emplace(timer.due, id);
}

bool Timers::cancel(TimerId id) {
  const auto timer = timers_.extract(id);
  return timer && order_.erase({timer.mapped().due, id}) > 0;
}

void Timers::cancelAfter(TimerId id) {
  while (!timers_.empty() && timers_.rbegin()->first > id) cancel(timers_.rbegin()->first);
}

void Timers::runNext() {
  const TimerId id = order_.extract(order_.begin()).value().second;
  Timer& timer = timers_.at(id);
  const std::shared_ptr<Callback<void()>> work = timer.work;
  if (timer.round == 0) {
    timers_.erase(id);
  } else {
    ++timer.round;
    schedule(id, timer);
  }
  (*work)();
}

}  // namespace matchwood::hosting
