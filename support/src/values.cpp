#include <matchwood/support/values.hpp>

#include <fmt/format.h>

#include <charconv>
#include <matchwood/transport/units.hpp>

namespace matchwood {
namespace {

template <class Number>
Number readInRange(std::string_view text, ValueRange range, std::string expected) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto size = static_cast<double>(value);
  if (error == std::errc{} && end == text.data() + text.size() && size >= range.least && size <= range.most)
    return value;

  if (range.least > ValueRange{}.least) expected += fmt::format(" from {}", range.least);
  if (range.most < ValueRange{}.most) expected += fmt::format(" up to {}", range.most);
  throw BadValue{expected};
}

}  // namespace

bool readBoolean(std::string_view text) {
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  throw BadValue{"true or false"};
}

std::int64_t readWholeNumber(std::string_view text, ValueRange range) {
  return readInRange<std::int64_t>(text, range, "a whole number");
}

double readNumber(std::string_view text, ValueRange range) {
  return readInRange<double>(text, range, "a number");
}

transport::Duration readDuration(std::string_view text, ValueRange range) {
  const auto duration = transport::parseDuration(text);
  if (!duration) throw BadValue{"a duration with its unit, such as 250ms, 30s or 5m"};
  const double seconds = std::chrono::duration<double>{*duration}.count();
  if (seconds < range.least) throw BadValue{fmt::format("at least {}s", range.least)};
  if (seconds > range.most) throw BadValue{fmt::format("at most {}s", range.most)};
  return *duration;
}

double readShare(std::string_view text) {
  if (const auto share = transport::parseShare(text)) return *share;
  throw BadValue{"from 0% to 100%"};
}

}  // namespace matchwood
