#include "netcode/blender.hpp"

#include <bit>
#include <stdexcept>

namespace matchwood::client_detail {
namespace {

/// With more steps than this, a 32-bit float has no room between them.
constexpr double mostStepsInFloat = 0x1p22;

void unquantizeField(FieldInfo& field) {
  const auto plainFloat = [](std::string name) {
    return FieldInfo{.name = std::move(name), .kind = FieldKind::Float32};
  };
  const bool coarse =
      field.kind == FieldKind::Fixed && std::max(-field.min, field.max) < mostStepsInFloat * field.step;
  if (coarse || field.kind == FieldKind::Angle) {
    field = plainFloat(field.name);
  } else if (field.kind == FieldKind::Quaternion) {
    field = {.name = field.name, .kind = FieldKind::Quaternion};
    for (const char* axis : {"x", "y", "z", "w"}) field.children.push_back(plainFloat(axis));
  } else {
    for (FieldInfo& child : field.children) unquantizeField(child);
  }
}

}  // namespace

TypeInfo unquantized(const TypeInfo& type) {
  TypeInfo result{.root = type.root};
  unquantizeField(result.root);
  layOut(result.root);
  return result;
}

double difference(const FieldInfo& declared, const FieldView& one, const FieldView& other) {
  if (std::ranges::equal(one.words(), other.words())) return 0;
  if (declared.kind == FieldKind::Angle) return std::abs(blend::angleBetween(one.number(), other.number()));
  if (declared.isNumber() && declared.kind >= FieldKind::Fixed)
    return std::abs(one.number() - other.number());
  if (declared.kind == FieldKind::Quaternion) {
    const Quat from = one.quaternion();
    const Quat to = other.quaternion();
    const float sign = from.x * to.x + from.y * to.y + from.z * to.z + from.w * to.w < 0 ? -1 : 1;
    return std::max({std::abs(from.x - sign * to.x), std::abs(from.y - sign * to.y),
                     std::abs(from.z - sign * to.z), std::abs(from.w - sign * to.w)});
  }
  if (declared.children.empty() || one.size() != other.size()) return HUGE_VAL;
  const bool hasItems = declared.kind == FieldKind::List || declared.kind == FieldKind::Array;
  double most = 0;
  for (std::size_t index = 0; index < one.size(); ++index)
    most = std::max(most, difference(declared.children[hasItems ? 0 : index], one[index], other[index]));
  return most;
}

double Blender::Channel::number(const Word* words) const {
  if (held->kind == FieldKind::Float32) return std::bit_cast<float>(words[offset]);
  return FieldView{*held, words + offset}.number();
}

blend::Rotation Blender::Channel::rotation(const Word* words) const {
  const Quat value = FieldView{*held, words + offset}.quaternion();
  return {value.x, value.y, value.z, value.w};
}

void Blender::Channel::set(double value, Word* words) const { FieldRef{*held, words + offset}.set(value); }

void Blender::Channel::set(const blend::Rotation& value, Word* words) const {
  const double length = std::sqrt(blend::dot(value, value));
  if (length == 0) return;
  const auto axis = [&](std::size_t index) { return static_cast<float>(value[index] / length); };
  FieldRef{*held, words + offset}.setQuaternion({axis(0), axis(1), axis(2), axis(3)});
}

bool Blender::Channel::jumps(const Segment& segment, double from, double to) const {
  if (std::abs(to - from) <= blend::leastJump(declared->step) || declared->kind < FieldKind::Fixed)
    return false;
  const auto point = [this](const Keyframe& key) -> std::optional<blend::Point> {
    if (!key.words || !inUse(key.words)) return std::nullopt;
    return blend::Point{key.tick, number(key.words)};
  };
  return blend::isJump(point(segment.before), {segment.from.tick, from}, {segment.to.tick, to},
                       point(segment.after));
}

Blender::Blender(const FieldInfo& declared, const FieldInfo& held, const BlendRules& rules)
    : width_(held.words), detectJumps_(rules.detectJumps) {
  collect({&declared, &held}, rules);
}

void Blender::collect(Channel channel, const BlendRules& rules) {
  const FieldInfo& field = *channel.declared;
  const auto listed = [&](std::span<const std::string> paths) {
    return std::ranges::count(paths, field.path) > 0;
  };
  if (listed(rules.stepped)) channel.blends = false;
  if (listed(rules.blended)) channel.blendsIntegers = true;

  const bool isFloat = field.isNumber() && field.kind >= FieldKind::Fixed;
  const bool isInteger = field.kind == FieldKind::Int && field.labels.empty();
  if (isFloat || field.kind == FieldKind::Quaternion || (isInteger && channel.blendsIntegers)) {
    return channels_.push_back(channel);
  }
  const bool isList = field.kind == FieldKind::List;
  const bool hasItems = isList || field.kind == FieldKind::Array;
  for (std::uint32_t index = 0; index < (hasItems ? field.count : field.children.size()); ++index) {
    Channel child = channel;
    child.declared = &field.children[hasItems ? 0 : index];
    child.held = &channel.held->children[hasItems ? 0 : index];
    child.offset += hasItems ? (isList ? 1 : 0) + index * child.held->words : child.held->offset;
    if (isList) {
      child.lengthAt = channel.offset;
      child.item = index;
    }
    collect(child, rules);
  }
}

void Blender::unquantize(const Word* declared, Word* held) const {
  std::copy_n(declared, width_, held);
  for (const Channel& channel : channels_) {
    if (!channel.inUse(declared)) continue;
    const FieldView value{*channel.declared, declared + channel.offset};
    if (channel.declared->kind == FieldKind::Quaternion) {
      FieldRef{*channel.held, held + channel.offset}.setQuaternion(value.quaternion());
    } else if (channel.declared->kind != channel.held->kind) {
      channel.set(value.number(), held);
    }
  }
}

void Blender::blend(const Segment& segment, double tick, Word* out) const {
  const Word* from = segment.from.words;
  const Word* to = segment.to.words;
  const double share = (tick - segment.from.tick) / (segment.to.tick - segment.from.tick);
  std::copy_n(share < 1 ? from : to, width_, out);
  if (share == 0 || std::equal(from, from + width_, to)) return;

  for (const Channel& channel : channels_) {
    if (!channel.blends || !channel.inUse(from) || !channel.inUse(to)) continue;
    const FieldInfo& field = *channel.declared;
    if (field.kind == FieldKind::Quaternion) {
      channel.set(blend::slerp(channel.rotation(from), channel.rotation(to), share), out);
      continue;
    }
    const double start = channel.number(from);
    const double end = channel.number(to);
    if (field.kind == FieldKind::Angle) {
      channel.set(blend::wrapped(start + share * blend::angleBetween(start, end)), out);
    } else if (!detectJumps_ || !channel.jumps(segment, start, end)) {
      const double value = start + share * (end - start);
      channel.set(
          share > 1 && field.kind == FieldKind::Fixed ? std::clamp(value, field.min, field.max) : value, out);
    }
  }
}

double Blender::addError(const Word* was, const Word* now, double limit, double* error) const {
  double squares = 0;
  for (const Channel& channel : channels_) {
    double* own = error + channel.offset;
    if (!channel.blends || !channel.inUse(was) || !channel.inUse(now)) {
      std::fill_n(own, channel.held->words, 0);
    } else if (channel.declared->kind == FieldKind::Quaternion) {
      const blend::Rotation old = channel.rotation(was);
      const blend::Rotation fresh = channel.rotation(now);
      const double sign = blend::dot(old, fresh) < 0 ? -1 : 1;
      for (std::size_t axis = 0; axis < old.size(); ++axis)
        own[axis] = sign * (old[axis] + own[axis]) - fresh[axis];
    } else if (channel.declared->kind == FieldKind::Angle) {
      *own = blend::angleBetween(channel.number(now), channel.number(was) + *own);
    } else {
      const double moved = channel.number(was) - channel.number(now);
      *own = std::abs(moved) > limit ? 0 : *own + moved;
      squares += moved * moved;
    }
  }
  return std::sqrt(squares);
}

void Blender::applyError(const double* error, Word* words) const {
  for (const Channel& channel : channels_) {
    const std::span<const double> own{error + channel.offset, channel.held->words};
    if (std::ranges::all_of(own, [](double part) { return part == 0; }) || !channel.inUse(words)) continue;
    if (channel.declared->kind == FieldKind::Quaternion) {
      blend::Rotation value = channel.rotation(words);
      for (std::size_t axis = 0; axis < value.size(); ++axis) value[axis] += own[axis];
      channel.set(value, words);
    } else {
      const double value = channel.number(words) + own[0];
      channel.set(channel.declared->kind == FieldKind::Angle ? blend::wrapped(value) : value, words);
    }
  }
}

FieldPlace placeIn(const FieldInfo& root, std::string_view path) {
  FieldPlace place{.field = &root};
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos && place.field; dot = path.find('.')) {
    path.remove_prefix(dot + 1);
    const bool hasMembers = place.field->kind == FieldKind::Struct || place.field->kind == FieldKind::Vector;
    place.field = hasMembers ? place.field->find(path.substr(0, path.find('.'))) : nullptr;
    if (place.field) place.offset += place.field->offset;
  }
  return place;
}

FieldPlace placeOf(const Schema& schema, std::string_view path) {
  // A component's own name may have dots in it.
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0;
       end = path.rfind('.', end - 1)) {
    const std::optional<std::size_t> component = findType(schema.components, path.substr(0, end));
    FieldPlace place =
        component ? placeIn(schema.components[*component].root, path.substr(end)) : FieldPlace{};
    if (!place.field) continue;
    place.component = *component;
    return place;
  }
  throw std::invalid_argument("the server replicates no \"" + std::string{path} + '"');
}

}  // namespace matchwood::client_detail
