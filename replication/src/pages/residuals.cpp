#include "pages/residuals.hpp"

namespace matchwood::replication::residuals {
namespace {

/// How much of the curve lies below `distance`, which is in 32nds of a step.
std::int64_t shareBelow(std::int64_t distance, unsigned scale) {
  const std::int64_t square = distance * distance;
  const std::int64_t sine = squareRoot((square << 30) / ((std::int64_t{6} << scale) + square));
  const std::int64_t second = sine * sine >> 15;
  const std::int64_t half = sine * (15 * certain - 10 * second + (3 * second * second >> 15)) >> 19;
  return distance < 0 ? -half : half;
}

Curve makeCurve(unsigned scale, bool isWary, unsigned fraction) {
  // The rest is for the escape, and for symbols that would have no chance at all.
  constexpr std::int64_t shared = certain - 64;
  Curve curve{};
  for (unsigned symbol = 0; symbol < escape; ++symbol) {
    const std::int64_t centre = 32 * unzigzag(symbol) + 15 - 2 * static_cast<int>(fraction);
    const auto shareAt = [&](unsigned width) {
      return shareBelow(centre + 16, width) - shareBelow(centre - 16, width);
    };
    const std::int64_t share =
        isWary ? (5 * shareAt(scale) + 2 * shareAt(scale + 5) + shareAt(scale + 9)) / 8 : shareAt(scale);
    curve.starts[symbol + 1] = static_cast<std::uint16_t>(
        curve.starts[symbol] + std::max<std::int64_t>(share * shared >> chanceBits, 1));
  }
  curve.starts[symbols] = certain;
  return curve;
}

struct Curves {
  Curves() {
    for (unsigned index = 0; index < all.size(); ++index)
      all[index] = makeCurve(index / fractions / 2, index / fractions % 2 != 0, index % fractions);
  }
  std::array<Curve, 2 * tabledScales * fractions> all;
};

}  // namespace

const Curve* allCurves() {
  static const Curves curves;
  return curves.all.data();
}

}  // namespace matchwood::replication::residuals
