#include "part.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <ctime>

namespace matchwood::load {
namespace {

template <class Number>
std::optional<Number> numberIn(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

std::string describePatterns(const std::vector<FieldPattern>& patterns) {
  std::string text;
  for (const FieldPattern& pattern : patterns) {
    const std::string value =
        std::visit([](const auto& held) { return fmt::to_string(held); }, pattern.value);
    text += fmt::format("({:?} {} {:?} {} {})", pattern.path, static_cast<int>(pattern.kind), value,
                        pattern.period.count(), pattern.share);
  }
  return text;
}

/// All but its credentials, which a machine may have its own of.
std::string describeGroup(const Group& group) {
  JoinOptions join = group.join;
  join.credentials.clear();
  const transport::LinkConditions link = group.link.value_or(transport::LinkConditions{});
  const auto mean = [](const std::optional<transport::Duration>& time) { return time ? time->count() : -1; };
  std::string text = fmt::format("{} {} {} {:?} {}", group.name, group.weight, toJson(join), group.bot,
                                 describePatterns(group.input));
  text += fmt::format(" {} {} {} {} {}", link.delay.count(), link.jitter.count(), link.loss, link.duplication,
                      link.reordering);
  text += fmt::format(" {} {} {}", mean(group.churn.leaveAfter), mean(group.churn.dropAfter),
                      group.churn.away.count());
  for (const MessagePattern& message : group.messages)
    text += fmt::format(" {:?} {} {}", message.name, message.every.count(), describePatterns(message.fields));
  return text;
}

/// FNV-1a, which is the same in every build. It keeps a match's code out of the part's file.
std::string fingerprintOf(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return fmt::format("fingerprint {:016x}", hash);
}

}  // namespace

std::optional<Part> parsePart(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const Part part{.number = numberIn<std::size_t>(text.substr(0, slash)).value_or(0),
                  .of = numberIn<std::size_t>(text.substr(slash + 1)).value_or(0)};
  return part.number >= 1 && part.number <= part.of && part.of <= maxParts ? std::optional{part}
                                                                           : std::nullopt;
}

std::optional<std::chrono::system_clock::time_point> parseMoment(const std::string& text) {
  std::optional<double> seconds = numberIn<double>(text);
  std::tm civil{};
  if (const char* end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &civil); end != nullptr && *end == 0) {
    const auto zone = civil.tm_gmtoff;
    seconds = static_cast<double>(timegm(&civil) - zone);
  }
  constexpr double latest = 9e9;  // the clock ends soon after
  if (!seconds || !(*seconds >= 0 && *seconds <= latest)) return std::nullopt;
  return std::chrono::system_clock::time_point{
      std::chrono::round<std::chrono::milliseconds>(Seconds{*seconds})};
}

Terms termsOf(const Plan& plan, const Part& part) {
  std::string groups, stages;
  for (const Group& group : plan.groups) groups += describeGroup(group) + '\n';
  for (const Stage& stage : plan.stages)
    stages += fmt::format("to {} in {} s; ", stage.clients, Seconds{stage.duration}.count());
  std::vector<std::string> thresholds = plan.thresholds;
  for (std::string& text : thresholds) std::erase(text, ' ');
  std::ranges::sort(thresholds);
  const auto start = std::chrono::round<std::chrono::milliseconds>(part.start.time_since_epoch());
  return {{"--clients", fmt::to_string(plan.peak())},
          {"--duration", fmt::format("{} s", Seconds{plan.length()}.count())},
          {"--join-rate", fmt::to_string(plan.joinsPerSecond)},
          {"--seed", fmt::to_string(plan.seed)},
          {"--start-at", fmt::to_string(Seconds{start}.count())},
          {"--verify", fmt::format("{}%", 100 * plan.verify)},
          {"custom measures", fmt::format("{}", fmt::join(plan.measures, ", "))},
          {"groups (match, transport, link, input, messages or churn)", fingerprintOf(groups)},
          {"number of parts", fmt::to_string(part.of)},
          {"stages", stages},
          {"thresholds", fmt::format("{}", fmt::join(thresholds, ", "))}};
}

}  // namespace matchwood::load
