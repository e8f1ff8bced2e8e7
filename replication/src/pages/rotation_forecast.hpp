// Where a quantized rotation will be if it keeps turning as it did between two baselines. Straight lines
// through its three words miss the curve, and jump whenever another component becomes the largest.
//
// This is the one place where the two ends compute with floats. They need only agree after rounding to a
// step, and the thresholds are placed off the round numbers that arise exactly, so that last digits do not
// matter.
#pragma once

#include <array>

#include "matchwood/protocol/schema.hpp"

namespace matchwood::replication {

class RotationForecast {
 public:
  RotationForecast() = default;
  /// `reach` is the time since the newer baseline, over the time between the two.
  RotationForecast(const FieldInfo& field, const Word* newer, const Word* older, double reach);

  /// The component that is expected to be left out.
  [[nodiscard]] Word largest() const { return largest_; }
  /// The expected word of the `rank`th component that is sent, when `largest` is the one left out.
  [[nodiscard]] Word expected(const FieldInfo& field, Word largest, unsigned rank) const;

 private:
  std::array<double, 4> rotation_;
  Word largest_;
};

}  // namespace matchwood::replication
