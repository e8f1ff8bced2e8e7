#include <matchwood/transport/units.hpp>

#include <locale>
#include <sstream>

namespace matchwood::transport {
namespace {

struct Quantity {
  double number = 0;
  std::string_view unit;
};

// With a stream, since libc++ before 20 has no from_chars for a double.
std::optional<Quantity> parseQuantity(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
  std::istringstream digits{std::string{number}};
  digits.imbue(std::locale::classic());
  Quantity quantity{.unit = text.substr(number.size())};
  if (number.find_first_of("+-") == 0 || !(digits >> quantity.number) || !digits.eof()) return std::nullopt;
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
  text.imbue(std::locale::classic());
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
