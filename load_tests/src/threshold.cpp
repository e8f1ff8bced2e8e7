#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <matchwood/load/report.hpp>
#include <stdexcept>

namespace matchwood::load {
namespace {

/// Each "groups.NAME." + `path`.
std::vector<std::string> pathsByGroup(const std::string& path, const Measures& known) {
  constexpr std::string_view prefix = "groups.";
  std::vector<std::string> paths;
  for (const auto& [each, value] : known) {
    if (each.starts_with(prefix) && each.substr(each.find('.', prefix.size()) + 1) == path)
      paths.push_back(each);
  }
  return paths;
}

}  // namespace

Threshold::Threshold(std::string_view text, const Measures& known) : text_{text} {
  std::erase(text_, ' ');
  const std::size_t signAt = std::min(text_.find_first_of("<>=!"), text_.size());
  const std::size_t numberAt = std::min(text_.find_first_not_of("<>=!", signAt), text_.size());
  const std::string sign = text_.substr(signAt, numberAt - signAt);
  path_ = text_.substr(0, signAt);
  below_ = sign == "<" || sign == "<=" || sign == "!=";
  above_ = sign == ">" || sign == ">=" || sign == "!=";
  equal_ = sign == "<=" || sign == ">=" || sign == "==";

  const char* last = text_.data() + text_.size();
  const auto [end, error] = std::from_chars(text_.data() + numberAt, last, limit_);
  if (!(below_ || above_ || equal_) || error != std::errc{} || end != last || !std::isfinite(limit_)) {
    throw std::invalid_argument{fmt::format(
        "the threshold {:?} must be a measure, one of < <= > >= == != and a plain number, as in 'desyncs<1'",
        text)};
  }
  if (!known.contains(path_)) {
    std::vector<std::string_view> paths;
    for (const auto& measure : known) paths.push_back(measure.first);
    throw std::invalid_argument{
        fmt::format("the threshold {:?} names no measure; there are {}", text, fmt::join(paths, ", "))};
  }
}

bool Threshold::heldBy(const Measures& measures) const {
  const auto found = measures.find(path_);
  if (found == measures.end() || !found->second) return false;
  const double value = *found->second;
  return (below_ && value < limit_) || (equal_ && value == limit_) || (above_ && value > limit_);
}

std::vector<Threshold> withDefaults(std::vector<Threshold> thresholds, const Measures& known) {
  const auto given = [&thresholds](const std::string& path) {
    return std::ranges::count(thresholds, path, &Threshold::path) > 0;
  };
  const auto unlessGiven = [&](const std::string& path, const char* condition) {
    if (!given(path)) thresholds.emplace_back(path + condition, known);
  };
  for (const std::string fault : {"desyncs", "clients.failed", "clients.dropped", "clients.lost", "stalls",
                                  "messages.failed", "server.unanswered"}) {
    if (given(fault)) continue;
    std::vector<std::string> paths = pathsByGroup(fault, known);
    if (std::ranges::none_of(paths, given)) paths = {fault};
    for (const std::string& path : paths) unlessGiven(path, "<1");
  }
  unlessGiven("snapshots.verified", ">0");
  return thresholds;
}

}  // namespace matchwood::load
