// Random: a scene's seeded source, a built-in resource. Its numbers are the same on every platform.
#pragma once

#include <cstdint>

namespace matchwood {

/// SplitMix64. It is also a standard random bit generator, but <random>'s distributions vary by platform.
class Random {
 public:
  using result_type = std::uint64_t;

  constexpr explicit Random(std::uint64_t seed = 0) : state_{seed} {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  /// 64 random bits.
  constexpr result_type operator()() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  /// Uniform in [0, 1).
  constexpr double unit() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }
  /// Uniform between `low` and `high`.
  constexpr double uniform(double low, double high) { return low + (high - low) * unit(); }
  /// True with this probability.
  constexpr bool chance(double probability) { return unit() < probability; }
  /// Uniform in [low, high], both ends included. Throws if `high` is below `low`.
  std::int64_t integer(std::int64_t low, std::int64_t high);

  /// `Random{state()}` continues from here.
  [[nodiscard]] constexpr std::uint64_t state() const { return state_; }

 private:
  std::uint64_t state_;
};

}  // namespace matchwood
