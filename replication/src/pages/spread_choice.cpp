// The encoder's judgement of how to code a list, which a decoder need not share.
//
// What a word costs depends almost only on its distance from its forecast. So one row of a table prices it at
// every scale, and adding rows prices a list at sixteen scales in one pass. Costs are in eighths of a bit.
#include "pages/residuals.hpp"

namespace matchwood::replication::residuals {
namespace {

constexpr unsigned perBit = 8;
constexpr unsigned window = 16;
constexpr unsigned pricedScales = rawScale(32) + window;

/// Near enough to `perBit` times the logarithm.
unsigned logOf(std::uint64_t number) {
  const unsigned whole = bitsFor(number) - 1;
  return perBit * whole + static_cast<unsigned>((number << 3 >> whole) & 7);
}

/// Distances are in sixteenths of a step. The first few have a row each, and the rest share by their
/// logarithm.
constexpr unsigned exactRows = 32, rows = exactRows + perBit * 31;
unsigned rowOf(std::uint64_t distance) {
  return distance < exactRows ? static_cast<unsigned>(distance) : logOf(distance) - perBit * 5 + exactRows;
}

struct Prices {
  Prices() {
    for (unsigned row = 0; row < rows; ++row) {
      const std::int64_t distance =
          row < exactRows ? row : std::int64_t{17 + 2 * (row % perBit)} << (row / perBit - 3);
      for (unsigned scale = 0; scale < pricedScales; ++scale) {
        for (const bool isWary : {false, true})
          (isWary ? wary : plain)[row][scale] = priceOf(distance, std::min(scale, rawScale(32)), isWary);
      }
    }
  }
  static std::int16_t priceOf(std::int64_t distance, unsigned scale, bool isWary) {
    const Placing at{allCurves(), scale, isWary, 0, -distance};
    const auto steps =
        static_cast<std::uint64_t>(((distance + 7) >> forecastBits) + (1U << at.shift) / 2) >> at.shift;
    const std::uint16_t* start = &at.curve->starts[std::min<std::uint64_t>(2 * steps, escape)];
    const unsigned beyond = 2 * steps >= escape ? 2 * bitsFor(2 * steps - escape + 16) - 5 : 0;
    return static_cast<std::int16_t>(perBit * (chanceBits + at.shift + beyond) - logOf(start[1] - start[0]) -
                                     1);
  }

  std::array<std::array<std::int16_t, pricedScales>, rows> plain, wary;
};

struct Survey {
  Survey(const Samples& samples, bool usesForecasts) : isForecast(usesForecasts) {
    for (const unsigned slot : EachSlot{samples.slots}) {
      const std::int64_t ahead = usesForecasts ? samples.ahead[slot] : 0;
      const std::int32_t off =
          wrapped(samples.words[slot] - Placing::nearest(samples.plain[slot], ahead), samples.bits);
      const auto distance =
          static_cast<std::uint64_t>(std::abs(std::int64_t{off} * 16 + 8 - ((ahead + 8) & 15)));
      row[slot] = static_cast<std::uint16_t>(std::min(rowOf(distance), rows - 1));
      if (off == 0) continue;
      missed |= slotBit(slot);
      logs += logOf(distance);
    }
  }

  bool isForecast;
  Slots missed = 0;
  unsigned logs = 0;  // of the distances of those
  std::array<std::uint16_t, pageSlots> row;
};

struct Priced {
  Spread spread;
  unsigned cost;
};

/// The cheapest spread for `slots` that is near to the scale `guess`, and is no change or is worth naming.
Priced bestNear(const Samples& samples, const Survey& survey, Slots slots, unsigned guess,
                const Spread& usual, bool mayKeep) {
  static const Prices prices;
  const unsigned raw = rawScale(samples.bits);
  const unsigned first = std::max(std::min(guess, raw), 11U) - 11;
  std::array<std::uint16_t, window> plain{}, wary{};
  const Slots hinted = survey.isForecast ? samples.hinted : 0;
  for (const unsigned slot : EachSlot{slots}) {
    const std::int16_t* row = prices.plain[survey.row[slot]].data();
    std::array<std::int16_t, window> asPlain, asWary;
    std::copy_n(row + first, window, asPlain.begin());
    if (hasSlot(hinted, slot)) {
      const auto below = static_cast<std::int16_t>(samples.hints[slot] - first);
      const std::int16_t atHint = row[samples.hints[slot]];
      for (std::int16_t at = 0; at < std::int16_t{window}; ++at)
        asWary[at] = at < below ? atHint : asPlain[at];
    } else {
      std::copy_n(prices.wary[survey.row[slot]].data() + first, window, asWary.begin());
    }
    for (unsigned at = 0; at < window; ++at) {
      plain[at] += asPlain[at];
      wary[at] += asWary[at];
    }
  }

  const bool usesForecasts = samples.hasForecasts ? survey.isForecast : usual.usesForecasts;
  const unsigned stride = strideFor(slots), rawCost = perBit * samples.bits * countSlots(slots);
  const auto naming = [&](unsigned scale) {
    return 2 * perBit * bitsFor(zigzag(static_cast<std::int32_t>(scale - usual.scale) >> (stride / 2)) + 1);
  };
  const auto reachable = [&](unsigned scale) { return scale + ((scale - usual.scale) & (stride - 1)); };
  Priced best{{reachable(raw), false, usesForecasts}, rawCost + naming(reachable(raw))};
  for (unsigned scale = reachable(first); scale < std::min(first + window, raw); scale += stride) {
    const unsigned asWary = wary[scale - first] + 3 * perBit / 2,
                   least = std::min<unsigned>(plain[scale - first], asWary);
    if (least >= best.cost) continue;
    if (const unsigned cost = least + naming(scale); cost < best.cost)
      best = {{scale, least == asWary, usesForecasts}, cost};
  }
  if (!mayKeep || usual.usesForecasts != usesForecasts) return best;
  const unsigned kept = usual.scale >= raw             ? rawCost
                        : usual.scale - first < window ? (usual.isWary ? wary : plain)[usual.scale - first]
                                                       : ~0U;
  return kept <= best.cost ? Priced{usual, kept} : best;
}

/// `logs` are of `count` distances.
unsigned scaleFor(unsigned logs, unsigned count) { return 2 * logs / (perBit * count) + 3; }

Choice chooseBy(const Samples& samples, const Survey& survey, const Spread& usual) {
  const unsigned count = countSlots(samples.slots), missed = countSlots(survey.missed);
  if (missed == 0 && count > 2)
    return {{usual.scale, usual.isWary, survey.isForecast || !samples.hasForecasts}, true, 0};
  // Those that were not missed count as about a quarter of a step off.
  const Priced dense = bestNear(samples, survey, samples.slots,
                                scaleFor(survey.logs + 2 * perBit * (count - missed), count), usual, true);
  // Naming a few large misses can be cheaper than one curve for them and for many hits.
  if (missed > 0 && 3 * missed < 2 * count && survey.logs > perBit * 5 * missed) {
    const Priced sparse =
        bestNear(samples, survey, survey.missed, scaleFor(survey.logs, missed), usual, false);
    const unsigned naming =
        perBit * (3 + 2 * bitsFor(missed)) + missed * (logOf(count) - logOf(missed) + perBit);
    if (sparse.cost + naming < dense.cost) return {sparse.spread, true, survey.missed};
  }
  return {dense.spread};
}

}  // namespace

Choice choose(const Samples& samples, Spread usual) {
  const Survey survey{samples, samples.hasForecasts};
  // A forecast that is mostly within a step or two needs no second opinion.
  if (samples.hasForecasts && survey.logs > perBit * 4 * countSlots(samples.slots)) {
    if (const Survey plain{samples, false}; plain.logs < survey.logs) return chooseBy(samples, plain, usual);
  }
  return chooseBy(samples, survey, usual);
}

}  // namespace matchwood::replication::residuals
