#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <matchwood/load/report.hpp>
#include <stdexcept>

namespace matchwood::load {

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
  for (const char* text : {"desyncs<1", "clients.failed<1", "clients.dropped<1", "snapshots.verified>0"}) {
    Threshold fallback{text, known};
    if (std::ranges::count(thresholds, fallback.path(), &Threshold::path) == 0)
      thresholds.push_back(std::move(fallback));
  }
  return thresholds;
}

}  // namespace matchwood::load
