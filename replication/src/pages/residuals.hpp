// How far some words are from what was expected of them, coded by a bell curve of a stated width.
//
// A forecast is finer than a step, and the curve is centred on it, so a word that is forecast well costs a
// small part of a bit. The curve is Student's t with six degrees of freedom. A *wary* curve mixes in a much
// wider one, for a list in which some words are as forecast and others have turned.
#pragma once

#include "pages/fixed_point.hpp"
#include "pages/symbols.hpp"

namespace matchwood::replication {

/// Forecasts count in sixteenths of a step.
inline constexpr unsigned forecastBits = 4;

/// The words of one column, in some slots, and what is expected of each.
struct Samples {
  Slots slots = 0;
  unsigned bits = 0;
  bool hasForecasts = false;
  std::array<Word, pageSlots> words;          ///< The decoder fills them.
  std::array<Word, pageSlots> plain;          ///< What each would be without a forecast.
  std::array<std::int64_t, pageSlots> ahead;  ///< How far past that it is forecast.
  /// An entity that has turned is off on each axis. So after one, these are the least scales for the next.
  Slots hinted = 0;
  std::array<std::uint8_t, pageSlots> hints;
};

/// How a list of samples is coded.
struct Spread {
  /// The curve's width is 2^(scale / 2) / 32 steps.
  unsigned scale = 10;
  bool isWary = false;
  bool usesForecasts = true;

  bool operator==(const Spread&) const = default;
};

namespace residuals {

/// Symbols are zigzagged residuals, and the last says that a larger one follows.
inline constexpr unsigned symbols = 34;
inline constexpr unsigned escape = symbols - 1;
inline constexpr unsigned escapeOrder = 4;
/// Wider curves use the last two of these, for all but a residual's low bits.
inline constexpr unsigned tabledScales = 14;

inline constexpr unsigned fractions = 1U << forecastBits;
inline constexpr unsigned widestHint = 64;

struct Curve {
  std::array<std::uint16_t, symbols + 1> starts;
};
/// By scale, then wariness, then how far the forecast is past half a step below its nearest word.
const Curve* allCurves();

/// From this scale on, a word goes as its plain bits.
constexpr unsigned rawScale(unsigned bits) { return 2 * bits + 7; }

/// The curve of one word, and where it lies.
struct Placing {
  Placing(const Curve* curves, unsigned scale, bool isWary, Word plain, std::int64_t ahead)
      : shift(scale < tabledScales ? 0 : (scale - tabledScales) / 2 + 1),
        base(nearest(plain, ahead) - (1U << shift) / 2),
        curve(curves + (2 * (scale - 2 * shift) + (isWary ? 1 : 0)) * fractions +
              (shift == 0 ? (ahead + 8) & 15 : 8)) {}

  static Word nearest(Word plain, std::int64_t ahead) {
    return plain + static_cast<Word>((ahead + 8) >> forecastBits);
  }

  unsigned shift;  ///< Low bits that go as they are.
  Word base;       ///< The lowest word whose symbol is 0.
  const Curve* curve;
};

/// A short list gains little from an exact scale, so its scale changes by twos.
inline int strideFor(Slots coded) { return countSlots(coded) < 24 ? 2 : 1; }

/// What the encoder thinks best for some samples, given the spread that costs nothing to name.
struct Choice {
  Spread spread;
  bool isSparse = false;  ///< Only those of `missed` are coded, and the rest are as expected.
  Slots missed = 0;
};
Choice choose(const Samples& samples, Spread usual);

template <class Coder>
void codeWord(Coder& coder, Word& word, unsigned bits, const Placing& at) {
  const std::int32_t residual = wrapped(word - at.base, bits);
  const Word number = zigzag(residual >> at.shift);
  Word symbol = coder.symbol(std::min(number, escape), at.curve->starts.data());
  if (symbol == escape) [[unlikely]]
    symbol += codeGolomb(coder, number - escape, escapeOrder);
  const Word low = codeBits(coder, static_cast<Word>(residual & lowBits(at.shift)), at.shift);
  if constexpr (!Coder::writes)
    word = static_cast<Word>((at.base + (static_cast<Word>(unzigzag(symbol)) << at.shift) + low) &
                             lowBits(bits));
}

template <class Coder>
[[gnu::flatten]] void codeWords(Coder& coder, Samples& samples, Slots slots, Spread spread) {
  const unsigned bits = samples.bits;
  const Curve* curves = allCurves();
  const bool isForecast = spread.usesForecasts && samples.hasForecasts;
  const Slots hinted = spread.isWary && isForecast ? samples.hinted & slots : 0;
  if (spread.scale >= rawScale(bits)) {
    for (const unsigned slot : EachSlot{slots})
      samples.words[slot] = codeBits(coder, samples.words[slot], bits);
  } else if (spread.scale < tabledScales && isForecast && hinted == 0) {  // as most words are
    const Curve* const ofScale = Placing{curves, spread.scale, spread.isWary, 0, -8}.curve;
    for (const unsigned slot : EachSlot{slots})
      codeWord(coder, samples.words[slot], bits,
               {ofScale, 0, false, samples.plain[slot], samples.ahead[slot]});
  } else {
    for (const unsigned slot : EachSlot{slots}) {
      const bool isHinted = hasSlot(hinted, slot);
      codeWord(coder, samples.words[slot], bits,
               {curves, isHinted ? std::max<unsigned>(spread.scale, samples.hints[slot]) : spread.scale,
                spread.isWary && !isHinted, samples.plain[slot], isForecast ? samples.ahead[slot] : 0});
    }
  }
}

}  // namespace residuals

/// Codes the words of `samples`. `spread` is the last of their kind, and becomes theirs. The encoder looks
/// for no better one if it `isKnownToFit`.
template <class Coder>
void codeSamples(Coder& coder, Samples& samples, Spread& spread, bool isKnownToFit) {
  residuals::Choice choice{spread};
  if (Coder::writes && !isKnownToFit) choice = residuals::choose(samples, spread);
  Slots coded = samples.slots;
  if (!coder.flag(choice.spread == spread && !choice.isSparse, chance::even)) {
    if (samples.hasForecasts) spread.usesForecasts = coder.flag(choice.spread.usesForecasts, chance::usual);
    if (coder.flag(choice.isSparse, chance::seldom))
      coded = codeSubset(coder, choice.missed, coded, chance::likely);
    if (coded != 0) {
      spread.isWary = coder.flag(choice.spread.isWary, chance::quarter);
      const int stride = residuals::strideFor(coded);
      const auto change = static_cast<std::int32_t>(choice.spread.scale - spread.scale);
      spread.scale += static_cast<unsigned>(std::int64_t{stride} * codeSigned(coder, change / stride, 0));
    }
    if (spread.scale > residuals::rawScale(32) + 1) {
      spread = {};
      return coder.fail();
    }
  }
  residuals::codeWords(coder, samples, coded, spread);
  const bool isForecast = spread.usesForecasts && samples.hasForecasts;
  for (const unsigned slot : EachSlot{Coder::writes ? 0 : samples.slots & ~coded})
    samples.words[slot] = static_cast<Word>(
        residuals::Placing::nearest(samples.plain[slot], isForecast ? samples.ahead[slot] : 0) &
        lowBits(samples.bits));
}

}  // namespace matchwood::replication
