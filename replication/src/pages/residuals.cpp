#include "pages/residuals.hpp"

namespace matchwood::replication::residuals {
namespace {

constexpr unsigned fractions = 1U << forecastBits;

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

// The rest is the encoder's judgement, which a decoder need not share. Costs are in sixteenths of a bit.

/// Near enough to 16 times the logarithm.
unsigned logOf(std::uint64_t number) {
  const unsigned whole = bitsFor(number) - 1;
  return 16 * whole + static_cast<unsigned>((number << 4 >> whole) & 15);
}

unsigned costOf(const Samples& samples, Slots slots, Spread spread) {
  if (spread.scale >= rawScale(samples.bits)) return 16 * samples.bits * countSlots(slots);
  unsigned cost = 0;
  for (const unsigned slot : EachSlot{slots}) {
    const Residual at{samples, slot, spread};
    const Word number = zigzag(wrapped(samples.words[slot] - at.base, samples.bits) >> at.shift);
    const std::uint16_t* start = &at.curve->starts[std::min(number, escape)];
    cost += 16 * (chanceBits + at.shift) - logOf(start[1] - start[0]);
    if (number >= escape) cost += 16 * (2 * bitsFor(std::uint64_t{number} - escape + 16) - 5);
  }
  return cost;
}

struct Survey {
  Slots missed = 0;
  unsigned logs = 0;  // of how far those are off, in sixteenths of a step
};

Survey surveyOf(const Samples& samples, bool usesForecasts) {
  Survey survey;
  for (const unsigned slot : EachSlot{samples.slots}) {
    const std::int64_t ahead = (usesForecasts ? samples.ahead[slot] : 0) + 8;
    const std::int32_t off = wrapped(
        samples.words[slot] - samples.plain[slot] - static_cast<Word>(ahead >> forecastBits), samples.bits);
    if (off == 0) continue;
    survey.missed |= slotBit(slot);
    survey.logs += logOf(static_cast<std::uint64_t>(std::abs(std::int64_t{off} * 16 + 8 - (ahead & 15))) + 1);
  }
  return survey;
}

struct Priced {
  Spread spread;
  unsigned cost;
};

/// Goes from a guess towards the cheapest scale.
Priced bestNear(const Samples& samples, Slots slots, Spread guess, Spread usual) {
  const int stride = strideFor(slots), from = static_cast<int>(usual.scale);
  const auto priced = [&](int scale) {
    const int steps = (std::clamp<int>(scale, 0, rawScale(samples.bits) + 1) - from) / stride;
    const Spread spread{static_cast<unsigned>(from + steps * stride), guess.isWary, guess.usesForecasts};
    return Priced{spread, costOf(samples, slots, spread) + 16 * (2 * bitsFor(zigzag(steps) + 1))};
  };
  Priced best = priced(guess.scale);
  for (const int direction : {stride, -stride}) {
    const unsigned start = best.spread.scale;
    for (Priced next; (next = priced(best.spread.scale + direction)).cost < best.cost;) best = next;
    if (best.spread.scale != start) break;
  }
  return best;
}

}  // namespace

const Curve& curveOf(unsigned tabledScale, bool isWary, unsigned fraction) {
  static const Curves curves;
  return curves.all[(2 * tabledScale + (isWary ? 1 : 0)) * fractions + fraction];
}

Choice choose(const Samples& samples, Spread usual) {
  const unsigned count = countSlots(samples.slots);
  Survey survey = surveyOf(samples, samples.hasForecasts);
  bool usesForecasts = samples.hasForecasts || usual.usesForecasts;
  // A forecast that is mostly within a step needs no second opinion.
  if (samples.hasForecasts && survey.logs > 16 * 3 * count) {
    const Survey plain = surveyOf(samples, false);
    usesForecasts = survey.logs <= plain.logs;
    if (!usesForecasts) survey = plain;
  }
  const unsigned missed = countSlots(survey.missed);
  if (missed == 0 && count > 2) return {{usual.scale, usual.isWary, usesForecasts}, true, 0};

  // Those that were not missed count as about a quarter of a step off.
  const auto guess = [&](unsigned logs, unsigned among) {
    return Spread{std::max(logs / (8 * among) + 3, 3U), false, usesForecasts};
  };
  const Spread likeliest = 8 * missed < count ? Spread{2, false, usesForecasts}
                                              : guess(survey.logs + 32 * (count - missed), count);
  Priced dense = bestNear(samples, samples.slots, likeliest, usual);
  if (const Priced wary = bestNear(samples, samples.slots,
                                   {std::max(dense.spread.scale, 3U) - 3, true, usesForecasts}, usual);
      wary.cost < dense.cost)
    dense = wary;
  if (usual.usesForecasts == usesForecasts) {
    if (const unsigned cost = costOf(samples, samples.slots, usual); cost <= dense.cost)
      dense = {usual, cost};
  }
  // Naming a few large misses can be cheaper than one curve for them and for many hits.
  if (missed > 0 && 3 * missed < 2 * count && survey.logs > 16 * 5 * missed) {
    const Priced sparse = bestNear(samples, survey.missed, guess(survey.logs, missed), usual);
    const unsigned naming = 16 * (3 + 2 * bitsFor(missed)) + missed * (logOf(count) - logOf(missed) + 16);
    if (sparse.cost + naming < dense.cost) return {sparse.spread, true, survey.missed};
  }
  return {dense.spread};
}

}  // namespace matchwood::replication::residuals
