// Steers the input clock by the server's reports of how early inputs arrive.
//
// It gains or sheds a whole number of ticks, then waits for the first report about an input taken after that.
// It therefore needs no estimate of the round trip, and cannot oscillate on a slow link.
#pragma once

#include <climits>
#include <cstdint>

namespace matchwood::client_detail {

class ClockSync {
 public:
  /// A missed input costs a client that `predicts` a correction, so it keeps one tick more in hand.
  ClockSync(std::uint32_t ticksPerSecond, bool predicts);

  /// A slowed match has fewer inputs to measure and steer by, and both should take the same real time.
  void setPace(double pace);

  /// A snapshot's header. `newest` is the last input that the client has taken.
  void report(std::uint64_t applied, int lead, std::uint64_t newest);
  /// How fast the clock should run after input `number`.
  [[nodiscard]] double scale(std::uint64_t number) const { return number < steerUntil_ ? scale_ : 1; }

 private:
  void steer(int ticks, std::uint64_t newest);

  std::uint32_t ticksPerSecond_;
  std::uint64_t window_ = 0;  // inputs over which the least lead is taken
  int inputsPerTickSteered_ = 0;
  int wanted_;
  int least_ = INT_MAX;
  std::uint64_t windowStart_ = 0;
  std::uint64_t steerUntil_ = 0;
  double scale_ = 1;
};

}  // namespace matchwood::client_detail
