#include "schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "seconds.hpp"

namespace matchwood::load {
namespace {

transport::Duration scaledBy(Seconds time, double factor) {
  return std::chrono::round<transport::Duration>(time * factor);
}

void demand(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument{otherwise};
}

}  // namespace

std::size_t Plan::peak() const {
  return stages.empty() ? clients : std::ranges::max(stages, {}, &Stage::clients).clients;
}

transport::Duration Plan::length() const {
  transport::Duration sum{};
  for (const Stage& stage : stages) sum += stage.duration;
  return stages.empty() ? duration : sum;
}

void Plan::setPeak(std::size_t most) {
  const std::size_t before = std::max<std::size_t>(peak(), 1);
  for (Stage& stage : stages) stage.clients = (stage.clients * most + before - 1) / before;
  clients = most;
}

void Plan::setLength(transport::Duration time) {
  const Seconds before = std::max(length(), transport::Duration{1});
  for (Stage& stage : stages) stage.duration = scaledBy(time, stage.duration / before);
  duration = time;
}

Timetable::Timetable(const Plan& plan) : stages_{plan.stages} {
  if (stages_.empty())
    stages_ = {{scaledBy(Seconds{1 / plan.joinsPerSecond}, static_cast<double>(plan.clients)), plan.clients}};
}

std::optional<Change> Timetable::next() {
  for (; stage_ < stages_.size() && count_ == stages_[stage_].clients; ++stage_) {
    stageStart_ += stages_[stage_].duration;
    from_ = count_;
  }
  if (stage_ == stages_.size()) return std::nullopt;
  const Stage& stage = stages_[stage_];
  const bool joins = count_ < stage.clients;
  // A bot joins at the start of its step and leaves at the end of it.
  const std::size_t place = joins ? count_++ : --count_;
  const auto from = static_cast<double>(from_);
  const double part = (static_cast<double>(place) - from) / (static_cast<double>(stage.clients) - from);
  return Change{stageStart_ + scaledBy(stage.duration, part), place, joins};
}

std::vector<Place> placesOf(const Plan& plan) {
  std::vector<Place> places(plan.peak());
  std::vector<std::size_t> sizes(plan.groups.size());
  const auto fullness = [&](std::size_t group) {
    return (static_cast<double>(sizes[group]) + 0.5) / plan.groups[group].weight;
  };
  for (std::size_t index = 0; index < places.size(); ++index) {
    std::size_t emptiest = 0;
    for (std::size_t group = 1; group < sizes.size(); ++group) {
      if (fullness(group) < fullness(emptiest)) emptiest = group;
    }
    places[index] = {index, emptiest, sizes[emptiest]++};
  }
  return places;
}

bool isPlainName(std::string_view name) {
  const auto letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto plain = [&](char c) { return letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-'; };
  return !name.empty() && letter(name.front()) && std::ranges::all_of(name, plain);
}

void checkPlan(const Plan& plan) {
  demand(plan.peak() > 0 && plan.peak() <= maxClients,
         fmt::format("a plan needs 1 to {} clients", maxClients));
  demand(plan.joinsPerSecond >= 0.001, "the join rate must be at least 0.001 a second");
  demand(!plan.groups.empty(), "a plan needs a group");
  for (const std::string& name : plan.measures)
    demand(isPlainName(name), fmt::format("the measure {:?} needs a name of letters, digits, _ and -", name));
  for (const Group& group : plan.groups) {
    demand(isPlainName(group.name) && std::ranges::count(plan.groups, group.name, &Group::name) == 1,
           fmt::format("the group {:?} needs a name of its own, of letters, digits, _ and -", group.name));
    demand(group.weight > 0, fmt::format("the group {:?} needs a weight above 0", group.name));
    demand(group.bot.empty() || plan.bots.contains(group.bot),
           fmt::format("this program has no bot called {:?}", group.bot));
  }
  for (const Place& place : placesOf(plan)) {
    const Group& group = plan.groups[place.group];
    if (group.credentials.empty() || place.ordinal < group.credentials.size()) continue;
    demand(false, fmt::format("the group {:?} has more bots than its {} credentials", group.name,
                              group.credentials.size()));
  }
}

}  // namespace matchwood::load
