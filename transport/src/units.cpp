#include <matchwood/transport/units.hpp>

#include <charconv>
#include <cmath>
#include <sstream>

namespace matchwood::transport {
namespace {

struct Quantity {
  double number = 0;
  std::string_view unit;
};

std::optional<Quantity> parseQuantity(std::string_view text) {
  Quantity quantity;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number) || quantity.number < 0) return std::nullopt;
  quantity.unit = text.substr(static_cast<std::size_t>(end - text.data()));
  if (quantity.unit.starts_with(' ')) quantity.unit.remove_prefix(1);
  return quantity;
}

}  // namespace

std::optional<Duration> parseDuration(std::string_view text) {
  const auto quantity = parseQuantity(text);
  if (!quantity) return std::nullopt;
  if (quantity->number == 0 && quantity->unit.empty()) return Duration::zero();

  constexpr Quantity secondsPer[] = {{0.001, "ms"}, {1, "s"}, {60, "m"}, {3600, "h"}};
  for (const auto& [seconds, unit] : secondsPer) {
    const std::chrono::duration<double> length{quantity->number * seconds};
    if (unit == quantity->unit && length <= std::chrono::years{1})
      return std::chrono::round<Duration>(length);
  }
  return std::nullopt;
}

std::string formatDuration(Duration duration) {
  using namespace std::chrono_literals;
  if (duration > 0s && duration % 1min == 0s) return std::to_string(duration / 1min) + "m";
  if (duration % 1s == 0s) return std::to_string(duration / 1s) + "s";
  std::ostringstream text;
  text.precision(15);
  text << duration / 1.0ms << "ms";
  return text.str();
}

std::optional<double> parseShare(std::string_view text) {
  const auto quantity = parseQuantity(text);
  if (!quantity || quantity->number > 100) return std::nullopt;
  if (quantity->unit == "%" || (quantity->unit.empty() && quantity->number == 0))
    return quantity->number / 100;
  return std::nullopt;
}

}  // namespace matchwood::transport
