// Puts the bits that an encoder writes down to components and their fields.
#pragma once

#include <map>
#include <optional>

#include "matchwood/protocol/range_coder.hpp"
#include "pages/page_layout.hpp"

namespace matchwood::replication {

/// Costs count in parts of a bit, since fields that move together share some.
inline constexpr std::uint32_t costOfBit = 256;

struct FieldCost {
  std::uint32_t component;
  std::uint32_t cost;
  const FieldInfo* field;  ///< Null for the component as a whole.
};

/// The bits that each field takes in a value or an edit. A struct or a vector counts as its members.
using FieldWeights = std::map<const FieldInfo*, std::size_t>;
void addWeights(const FieldInfo& field, std::optional<ValueAt> before, ValueAt after, FieldWeights& weights);

/// Calls `take(field, part)` with each field's part of `amount`.
template <class Take>
void shareOut(double amount, const FieldWeights& weights, Take take) {
  double total = 0;
  for (const auto& [field, weight] : weights) total += static_cast<double>(weight);
  if (total == 0) return take(nullptr, amount);
  for (const auto& [field, weight] : weights) take(field, amount * static_cast<double>(weight) / total);
}

/// Each of its calls charges all that has been written since the last.
class Pricing {
 public:
  Pricing(const RangeEncoder& out, std::vector<FieldCost>& costs, bool byField)
      : out_(out), costs_(costs), byField_(byField) {}

  [[nodiscard]] bool byField() const { return byField_; }
  /// Charges nobody.
  void begin(std::uint32_t component) {
    component_ = component;
    mark_ = position();
  }
  void chargeComponent() { add(nullptr, take()); }
  void chargeColumn(const ComponentLayout& layout, std::size_t column);
  /// Fields that move together share evenly. Unrelated ones leave it to their component.
  void chargeGroup(const ComponentLayout& layout, const ColumnGroup& group);
  void chargeByWeight(const FieldWeights& weights);

 private:
  /// A field that stays as it is takes a small part of a bit, which rounding could make a whole one each
  /// time.
  [[nodiscard]] std::size_t position() const {
    return byField_ ? static_cast<std::size_t>(out_.exactBitsWritten() * costOfBit)
                    : out_.bitsWritten() * costOfBit;
  }
  std::uint32_t take() {
    const std::size_t before = std::exchange(mark_, std::max(mark_, position()));
    return static_cast<std::uint32_t>(mark_ - before);
  }
  void add(const FieldInfo* field, std::uint32_t cost) {
    if (cost > 0) costs_.push_back({component_, cost, field});
  }

  const RangeEncoder& out_;
  std::vector<FieldCost>& costs_;
  bool byField_;
  std::uint32_t component_ = 0;
  std::size_t mark_ = 0;
};

}  // namespace matchwood::replication
