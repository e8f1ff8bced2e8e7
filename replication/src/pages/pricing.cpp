#include "pages/pricing.hpp"

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::replication {
namespace {

bool hasMembers(const FieldInfo& field) {
  return field.kind == FieldKind::Struct || field.kind == FieldKind::Vector;
}

const FieldInfo* fieldOfColumn(const FieldInfo& field, std::size_t column) {
  if (!hasMembers(field)) return &field;
  for (const FieldInfo& child : field.children) {
    if (column >= child.offset && column < child.offset + child.words)
      return fieldOfColumn(child, column - child.offset);
  }
  return nullptr;
}

}  // namespace

void addWeights(const FieldInfo& field, std::optional<ValueAt> before, ValueAt after, FieldWeights& weights) {
  if (hasMembers(field)) {
    for (const FieldInfo& child : field.children)
      addWeights(child, before ? std::optional{before->member(child)} : before, after.member(child), weights);
  } else if (!before || !sameValue(field, *before, after)) {
    constexpr std::size_t framing = 16;
    std::vector<std::uint8_t> room(wholeBitsAtMost(field, after) / 8 + framing);
    BitWriter out{room};
    before ? writeEdit(field, *before, after, out) : writeWhole(field, after, out);
    weights[&field] += out.bitsWritten();
  }
}

void Pricing::chargeColumn(const ComponentLayout& layout, std::size_t column) {
  add(fieldOfColumn(*layout.fields, column), take());
}

void Pricing::chargeGroup(const ComponentLayout& layout, const ColumnGroup& group) {
  if (position() == mark_) return;
  FieldWeights weights;
  for (const std::uint32_t column : group.columns) weights[fieldOfColumn(*layout.fields, column)] = 1;
  group.kind == ColumnGroup::Kind::Others&& weights.size() > 1 ? chargeComponent() : chargeByWeight(weights);
}

void Pricing::chargeByWeight(const FieldWeights& weights) {
  std::uint32_t left = take();
  shareOut(left, weights, [&](const FieldInfo* field, double part) {
    add(field, static_cast<std::uint32_t>(part));
    left -= static_cast<std::uint32_t>(part);
  });
  add(nullptr, left);
}

}  // namespace matchwood::replication
