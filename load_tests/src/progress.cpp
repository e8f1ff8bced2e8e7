#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "report_text.hpp"

namespace matchwood::load {
namespace {

std::string crowdOf(const Measures& now) {
  std::string text = shown(valueOf(now, "clients.playing")) + " bots";
  if (const auto matches = valueOf(now, "matches"))
    text += fmt::format(" in {} {}", *matches, *matches == 1 ? "match" : "matches");
  for (const std::string fate : {"failed", "dropped", "lost"}) {
    if (const auto count = valueOf(now, "clients." + fate); count > 0.0)
      text += fmt::format(", {} {}", *count, fate);
  }
  if (const auto count = valueOf(now, "degraded_matches"); count > 0.0)
    text += fmt::format(", {} degraded", *count);
  return text;
}

std::string healthOf(const Measures& now) {
  const auto milliseconds = [&](std::string_view path) {
    const std::optional<double> value = valueOf(now, path);
    return value ? fmt::format("{:.1f} ms", *value) : "-";
  };
  return fmt::format("{:.2f} kB/s each  p99: ack {}, ticks late {}  desyncs {}",
                     valueOf(now, "down_bytes_per_client_second").value_or(0) / 1000,
                     milliseconds("input_ack_ms.p99"), milliseconds("tick_lateness_ms.p99"),
                     shown(valueOf(now, "desyncs")));
}

bool drawsLive() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && terminal != nullptr && std::string_view{terminal} != "dumb" &&
         std::getenv("CI") == nullptr;
}

}  // namespace

ProgressDisplay::ProgressDisplay() : live_{drawsLive()} {}

void ProgressDisplay::show(const Sample& sample, double length) {
  const auto seconds = static_cast<std::int64_t>(sample.seconds);
  const std::string crowd = crowdOf(sample.measures), health = healthOf(sample.measures);
  if (!live_) {
    if (seconds <= 60 || seconds % 10 == 0) say(fmt::format("{:>4}s  {}  {}", seconds, crowd, health));
    return;
  }
  const auto done = static_cast<std::size_t>(10 * std::min(sample.seconds / length, 1.0));
  // With wrapping off, so that a narrow terminal still has one line to draw over.
  fmt::print(stderr, "\r\033[K\033[?7l[{:<10}] {}s  {}  {}\033[?7h\r", std::string(done, '='), seconds, crowd,
             health);
  drawn_ = true;
}

void ProgressDisplay::say(const std::string& line) {
  clear();
  fmt::print(stderr, "{}\n", line);
}

void ProgressDisplay::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace matchwood::load
