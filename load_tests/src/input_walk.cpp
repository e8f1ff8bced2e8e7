#include "input_walk.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace matchwood::load {

InputWalk::InputWalk(std::uint64_t seed) {
  std::seed_seq mixed{seed, seed >> 32U};  // neighbouring seeds would otherwise start alike
  random_.seed(mixed);
}

void InputWalk::step(Record& input) {
  std::size_t numbers = 0;
  stepField(input.root(), numbers);
}

void InputWalk::stepField(FieldRef field, std::size_t& numbers) {
  const FieldInfo& info = field.info();
  if (info.kind == FieldKind::Variant) {
    stepField(field[field.held().value().info().name], numbers);
  } else if (info.kind == FieldKind::Map) {
    for (std::size_t index = 0; index < field.size(); ++index) stepField(field[index][1], numbers);
  } else if (info.kind == FieldKind::Struct || info.kind == FieldKind::Vector ||
             info.kind == FieldKind::Array || info.kind == FieldKind::Optional) {
    // A grid's width and height go with its cells.
    if (const FieldInfo* cells = info.find("cells"); cells && cells->positional) return;
    for (std::size_t index = 0; index < field.size(); ++index) stepField(field[index], numbers);
  } else if (info.kind == FieldKind::Bool) {
    field.setInteger(0);
  } else if (info.isNumber()) {
    if (numbers == shares_.size()) shares_.push_back(uniform(0, 1));
    double& share = shares_[numbers++];
    share += uniform(-1.0 / 64, 1.0 / 64);
    share = info.kind == FieldKind::Angle ? share - std::floor(share) : std::clamp(share, 0.0, 1.0);
    setAlongRange(field, share);
  }
}

void setAlongRange(FieldRef field, double share) {
  const FieldInfo& info = field.info();
  if (info.kind == FieldKind::Bool) {
    field.setInteger(share >= 0.5 ? 1 : 0);
  } else if (info.kind == FieldKind::Angle) {
    field.set(share * 2 * std::numbers::pi);
  } else {
    field.set(info.min < info.max ? std::lerp(info.min, info.max, share) : 2 * share - 1);
  }
}

}  // namespace matchwood::load
