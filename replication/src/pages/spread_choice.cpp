// The encoder's judgement of how to code a list, which a decoder need not share.
//
// What a word costs depends almost only on its distance from its forecast. So one row of a table prices it at
// every scale, and adding rows prices a list at sixteen scales in one pass. Costs are in eighths of a bit.
// Most lists are short and unlike the last, so a branch on their contents would cost more than its work.
#include <cstring>

#include "pages/residuals.hpp"

namespace matchwood::replication::residuals {
namespace {

constexpr unsigned perBit = 8;
constexpr unsigned window = 16;
constexpr unsigned pricedScales = rawScale(32) + window;
/// More than any word costs as its plain bits, and little enough for a page of them to add up in 15 bits.
constexpr unsigned highestPrice = 60 * perBit;

/// One cost for each scale of half a window.
using Lanes = std::int16_t __attribute__((vector_size(window)));
constexpr unsigned lanes = window / 2;
constexpr Lanes laneNumbers{0, 1, 2, 3, 4, 5, 6, 7};

Lanes lanesAt(const std::int16_t* first) {
  Lanes loaded;
  std::memcpy(&loaded, first, sizeof loaded);
  return loaded;
}
Lanes inEachLane(int number) { return Lanes{} + static_cast<std::int16_t>(number); }
Lanes lesser(Lanes one, Lanes other) { return one < other ? one : other; }
/// In every lane.
Lanes leastOf(Lanes all) {
  all = lesser(all, __builtin_shufflevector(all, all, 4, 5, 6, 7, 0, 1, 2, 3));
  all = lesser(all, __builtin_shufflevector(all, all, 2, 3, 0, 1, 6, 7, 4, 5));
  return lesser(all, __builtin_shufflevector(all, all, 1, 0, 3, 2, 5, 4, 7, 6));
}

/// Near enough to `perBit` times the logarithm: a float's exponent, and the top of its fraction.
unsigned logOf(std::int64_t number) {
  return (std::bit_cast<std::uint32_t>(static_cast<float>(number)) >> 20) - 127 * perBit;
}

/// Distances are in sixteenths of a step. The first few have a row each, and the rest share by their
/// logarithm.
constexpr unsigned exactRows = 32, rows = exactRows + perBit * 31;
constexpr unsigned rowsPastLog = exactRows - perBit * 5;

struct Prices {
  Prices() {
    for (unsigned row = 0; row < rows; ++row) {
      const std::int64_t distance =
          row < exactRows ? row : std::int64_t{17 + 2 * (row % perBit)} << (row / perBit - 3);
      for (unsigned scale = 0; scale < pricedScales; ++scale) {
        byRow[row].plain[scale] = priceOf(distance, std::min(scale, rawScale(32)), false);
        byRow[row].wary[scale] = priceOf(distance, std::min(scale, rawScale(32)), true);
      }
    }
    for (unsigned stride = 1; stride <= 2; ++stride) {
      for (int change = -int{pricedScales}; change < int{pricedScales}; ++change) {
        naming[stride - 1][change + pricedScales] = static_cast<std::int16_t>(
            change % int(stride) != 0 ? unreachable : 2 * perBit * bitsFor(zigzag(change / int(stride)) + 1));
      }
    }
  }
  static std::int16_t priceOf(std::int64_t distance, unsigned scale, bool isWary) {
    const Placing at{allCurves(), scale, isWary, 0, -distance};
    const auto steps =
        static_cast<std::uint64_t>(((distance + 7) >> forecastBits) + (1U << at.shift) / 2) >> at.shift;
    const std::uint16_t* start = &at.curve->starts[std::min<std::uint64_t>(2 * steps, escape)];
    const unsigned beyond = 2 * steps >= escape ? 2 * bitsFor(2 * steps - escape + 16) - 5 : 0;
    return static_cast<std::int16_t>(
        std::min(perBit * (chanceBits + at.shift + beyond) - logOf(start[1] - start[0]) - 1, highestPrice));
  }

  static constexpr std::int16_t unreachable = -1;
  struct Row {
    std::array<std::int16_t, pricedScales> plain, wary;
  };
  std::array<Row, rows> byRow;
  /// Of a change of scale, by stride.
  std::array<std::array<std::int16_t, 2 * pricedScales>, 2> naming;
};

struct Survey {
  Survey(const Samples& samples, bool usesForecasts) : isForecast(usesForecasts) {
    usesForecasts ? take<true>(samples) : take<false>(samples);
  }

  template <bool IsForecast>
  void take(const Samples& samples) {
    const unsigned bits = samples.bits;
    Slots misses = 0;
    unsigned sum = 0;
    for (const unsigned slot : EachSlot{samples.slots}) {
      const std::int64_t ahead = IsForecast ? samples.ahead[slot] : 0;
      const std::int32_t off =
          wrapped(samples.words[slot] - Placing::nearest(samples.plain[slot], ahead), bits);
      const std::int64_t distance = std::abs(std::int64_t{off} * 16 + 8 - ((ahead + 8) & 15));
      const unsigned log = logOf(distance), isFar = -unsigned{distance >= exactRows}, isMiss = off != 0;
      row[slot] = static_cast<std::uint16_t>(((log + rowsPastLog) & isFar) | (distance & ~isFar));
      misses |= Slots{isMiss} << slot;
      sum += log & -isMiss;
    }
    missed = misses;
    logs = sum;
  }

  bool isForecast;
  Slots missed;
  unsigned logs;  // of the distances of those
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
  const std::array scales{laneNumbers + inEachLane(first), laneNumbers + inEachLane(first + lanes)};
  std::array<Lanes, 2> plain{}, wary{};
  const Slots hinted = survey.isForecast ? samples.hinted & slots : 0;
  for (const unsigned slot : EachSlot{slots & ~hinted}) {
    const Prices::Row& row = prices.byRow[survey.row[slot]];
    for (unsigned half = 0; half < 2; ++half) {
      plain[half] += lanesAt(&row.plain[first] + half * lanes);
      wary[half] += lanesAt(&row.wary[first] + half * lanes);
    }
  }
  for (const unsigned slot : EachSlot{hinted}) {
    const Prices::Row& row = prices.byRow[survey.row[slot]];
    const Lanes hint = inEachLane(samples.hints[slot]), atHint = inEachLane(row.plain[samples.hints[slot]]);
    for (unsigned half = 0; half < 2; ++half) {
      const Lanes price = lanesAt(&row.plain[first] + half * lanes);
      plain[half] += price;
      wary[half] += scales[half] < hint ? atHint : price;
    }
  }

  const unsigned stride = strideFor(slots), rawCost = perBit * samples.bits * countSlots(slots);
  const std::int16_t* naming = &prices.naming[stride - 1][pricedScales - usual.scale];
  const Lanes never = inEachLane(INT16_MAX), forWariness = inEachLane(3 * perBit / 2);
  std::array<Lanes, 2> costs, answers;  // an answer is twice the scale, and one more if it is wary
  for (unsigned half = 0; half < 2; ++half) {
    const Lanes named = lanesAt(naming + first + half * lanes), asWary = wary[half] + forWariness;
    costs[half] =
        ((named >= 0) & (scales[half] < inEachLane(raw))) ? lesser(plain[half], asWary) + named : never;
    answers[half] = 2 * scales[half] - (asWary <= plain[half]);
  }
  const Lanes least = leastOf(lesser(costs[0], costs[1]));
  const auto answer = static_cast<unsigned>(
      leastOf(lesser(costs[0] == least ? answers[0] : never, costs[1] == least ? answers[1] : never))[0]);

  const bool usesForecasts = samples.hasForecasts ? survey.isForecast : usual.usesForecasts;
  const unsigned asRaw = raw + ((raw - usual.scale) & (stride - 1));
  Priced best{{answer / 2, answer % 2 != 0, usesForecasts}, static_cast<unsigned>(least[0])};
  if (rawCost + naming[asRaw] <= best.cost) best = {{asRaw, false, usesForecasts}, rawCost + naming[asRaw]};
  if (!mayKeep || usual.usesForecasts != usesForecasts) return best;
  const unsigned at = usual.scale - first;
  const unsigned kept = usual.scale >= raw ? rawCost
                        : at < window      ? (usual.isWary ? wary : plain)[at / lanes][at % lanes]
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
