#include "netcode/blender.hpp"

#include <bit>

#include "matchwood/protocol/keys.hpp"
#include "netcode/spare_boxes.hpp"

namespace matchwood::client_detail {
namespace {

/// With more steps than this, a 32-bit float has no room between them.
constexpr double mostStepsInFloat = 0x1p22;

void makeFloat(FieldInfo& field, std::uint32_t offset) {
  field = {.name = field.name,
           .kind = FieldKind::Float32,
           .path = field.path,
           .offset = offset,
           .words = 1,
           .maxWord = ~Word{0}};
}

void unquantizeField(FieldInfo& field) {
  const bool coarse =
      field.kind == FieldKind::Fixed && std::max(-field.min, field.max) < mostStepsInFloat * field.step;
  if (coarse || field.kind == FieldKind::Angle) {
    makeFloat(field, field.offset);
  } else if (field.kind == FieldKind::Quaternion && field.step != 0) {
    field.step = 0;
    for (const char* axis : {"x", "y", "z", "w"}) {
      const auto offset = static_cast<std::uint32_t>(field.children.size());
      makeFloat(field.children.emplace_back(FieldInfo{.name = axis, .path = field.path + "." + axis}),
                offset);
    }
  } else {
    for (FieldInfo& child : field.children) unquantizeField(child);
  }
}

}  // namespace

TypeInfo unquantized(const TypeInfo& type) {
  TypeInfo result{type.root, Quantized::blank(type.root)};
  unquantizeField(result.root);
  return result;
}

double difference(const FieldInfo& declared, const FieldView& one, const FieldView& other) {
  if (sameValue(one.info(), one.at(), other.at())) return 0;
  if (declared.kind == FieldKind::Angle) return std::abs(blend::angleBetween(one.number(), other.number()));
  if (declared.isFloat()) return std::abs(one.number() - other.number());
  if (declared.kind == FieldKind::Variant) {
    return one.words()[0] != other.words()[0]
               ? HUGE_VAL
               : difference(alternativeOf(declared, one.at()), *one.held(), *other.held());
  }
  if (declared.kind == FieldKind::Quaternion) {
    const Quat from = one.quaternion();
    const Quat to = other.quaternion();
    const float sign = from.x * to.x + from.y * to.y + from.z * to.z + from.w * to.w < 0 ? -1 : 1;
    return std::max({std::abs(from.x - sign * to.x), std::abs(from.y - sign * to.y),
                     std::abs(from.z - sign * to.z), std::abs(from.w - sign * to.w)});
  }
  if (declared.children.empty() || one.size() != other.size()) return HUGE_VAL;
  double most = 0;
  for (std::size_t index = 0; index < one.size(); ++index)
    most = std::max(most,
                    difference(declared.children[declared.hasItems() ? 0 : index], one[index], other[index]));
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
    if (!key.value) return std::nullopt;
    return blend::Point{key.tick, number(key.value->words)};
  };
  return blend::isJump(point(segment.before), {segment.from.tick, from}, {segment.to.tick, to},
                       point(segment.after));
}

template <class Visit>
void Blender::Channel::eachItem(MutableAt parent, const Visit& visit) const {
  const MutableAt value = parent.member(*this);
  if (held->kind == FieldKind::Variant)
    return visit(inner[value.words[0]], value.words[0], value.member(alternativeOf(*held, value)));
  const std::size_t count = itemsOf(*held, value).count;
  if (held->isBoxed) unshare(value.boxes[0]);
  const MutableAt first = resizeItems(*held, value, count);
  for (std::size_t index = 0; index < count; ++index)
    visit(inner.front(), index, first.item(held->children.front(), index));
}

std::optional<ValueAt> Blender::Channel::counterpart(std::optional<ValueAt> parent, std::size_t index,
                                                     ValueAt item) const {
  if (!parent) return std::nullopt;
  const ValueAt value = parent->member(*this);
  if (held->kind == FieldKind::Variant)
    return value.words[0] == index ? std::optional{value.member(held->children[index])} : std::nullopt;
  const Items items = itemsOf(*held, value);
  if (held->hasKeys()) index = indexOfKey(*held, value, item).value_or(items.count);
  return index < items.count ? std::optional{items[index]} : std::nullopt;
}

Blender::Blender(const FieldInfo& declared, const FieldInfo& held, const BlendRules& rules)
    : Blender({&declared, &held}, rules) {}

Blender::Blender(Channel root, const BlendRules& rules) : held_(root.held), detectJumps_(rules.detectJumps) {
  collect(std::move(root), rules);
}

void Blender::collect(Channel channel, const BlendRules& rules) {
  const FieldInfo& field = *channel.declared;
  const auto listed = [&](std::span<const std::string> paths) {
    return std::ranges::count(paths, field.path) > 0;
  };
  if (listed(rules.stepped)) channel.blends = false;
  if (listed(rules.blended)) channel.blendsIntegers = true;

  const bool isInteger = field.kind == FieldKind::Int && field.labels.empty();
  if (field.isFloat() || field.kind == FieldKind::Quaternion || (isInteger && channel.blendsIntegers))
    return channels_.push_back(channel);
  const bool isContainer = field.hasItems() || field.kind == FieldKind::Variant;
  for (std::size_t index = 0; index < field.children.size(); ++index) {
    Channel child{&field.children[index], &channel.held->children[index], 0, 0,
                  channel.blends,         channel.blendsIntegers};
    // Keys keep their order, so they never blend.
    if (field.kind == FieldKind::Set || (channel.isEntry && index == 0)) continue;
    child.isEntry = field.kind == FieldKind::Map;
    if (isContainer) {
      channel.inner.push_back(Blender{child, rules});
    } else {
      child.offset = channel.offset + child.held->offset;
      child.firstBox = channel.firstBox + child.held->firstBox;
      collect(child, rules);
    }
  }
  if (std::ranges::any_of(channel.inner, [](const Blender& each) { return !each.channels_.empty(); }))
    channels_.push_back(std::move(channel));
}

void Blender::unquantize(ValueAt declared, MutableAt held, std::optional<Earlier> earlier) const {
  copyValue(*held_, declared, held);
  for (const Channel& channel : channels_) {
    const FieldView value{*channel.declared, declared.member(channel)};
    if (earlier && channel.held->isBoxed &&
        earlier->declared.boxes[channel.firstBox] == declared.boxes[channel.firstBox]) {
      held.boxes[channel.firstBox] = earlier->held.boxes[channel.firstBox];
    } else if (!channel.inner.empty()) {
      channel.eachItem(held, [&](const Blender& inner, std::size_t index, MutableAt item) {
        inner.unquantize(*channel.counterpart(declared, index, item), item);
      });
    } else if (channel.declared->kind == FieldKind::Quaternion) {
      FieldRef{*channel.held, held.member(channel)}.setQuaternion(value.quaternion());
    } else if (channel.declared->kind != channel.held->kind) {
      channel.set(value.number(), held.words);
    }
  }
}

void Blender::blendItems(const Channel& channel, const Segment& segment, double tick, MutableAt out) const {
  if (sameValue(*channel.held, segment.from.value->member(channel), segment.to.value->member(channel)))
    return;
  channel.eachItem(out, [&](const Blender& inner, std::size_t index, MutableAt item) {
    Segment ofItem = segment;
    for (Keyframe* key : {&ofItem.before, &ofItem.from, &ofItem.to, &ofItem.after})
      key->value = channel.counterpart(key->value, index, item);
    if (ofItem.from.value && ofItem.to.value) inner.blend(ofItem, tick, item);
  });
}

void Blender::blend(const Segment& segment, double tick, MutableAt out) const {
  const ValueAt from = *segment.from.value;
  const ValueAt to = *segment.to.value;
  const double share = (tick - segment.from.tick) / (segment.to.tick - segment.from.tick);
  copyValue(*held_, share < 1 ? from : to, out);
  if (share == 0 || channels_.empty() || sameValue(*held_, from, to)) return;

  for (const Channel& channel : channels_) {
    if (!channel.blends) continue;
    const FieldInfo& field = *channel.declared;
    if (!channel.inner.empty()) {
      blendItems(channel, segment, tick, out);
      continue;
    }
    if (field.kind == FieldKind::Quaternion) {
      channel.set(blend::slerp(channel.rotation(from.words), channel.rotation(to.words), share), out.words);
      continue;
    }
    const double start = channel.number(from.words);
    const double end = channel.number(to.words);
    if (field.kind == FieldKind::Angle) {
      channel.set(blend::wrapped(start + share * blend::angleBetween(start, end)), out.words);
    } else if (!detectJumps_ || !channel.jumps(segment, start, end)) {
      const double value = start + share * (end - start);
      channel.set(
          share > 1 && field.kind == FieldKind::Fixed ? std::clamp(value, field.min, field.max) : value,
          out.words);
    }
  }
}

double Blender::addError(const Word* was, const Word* now, double limit, double* error) const {
  double squares = 0;
  for (const Channel& channel : channels_) {
    double* own = error + channel.offset;
    if (!channel.blends) {
      std::fill_n(own, channel.held->words, 0);
    } else if (!channel.inner.empty()) {
      // An item that is new has no error.
      const std::vector<double> before(own, own + channel.held->words);
      std::fill_n(own, channel.held->words, 0);
      Quantized copy = Quantized::copyOf(*held_, now);
      channel.eachItem(copy.at(), [&](const Blender& inner, std::size_t index, MutableAt item) {
        const std::optional<ValueAt> old = channel.counterpart(was, index, item);
        if (!old) return;
        double* ofItem = error + (item.words - copy.words.data());
        std::copy_n(before.data() + (old->words - was - channel.offset), inner.held_->words, ofItem);
        squares += std::pow(inner.addError(old->words, item.words, limit, ofItem), 2);
      });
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
    if (std::ranges::all_of(own, [](double part) { return part == 0; })) continue;
    if (!channel.inner.empty()) {
      channel.eachItem(words, [&](const Blender& inner, std::size_t /*index*/, MutableAt item) {
        inner.applyError(error + (item.words - words), item.words);
      });
    } else if (channel.declared->kind == FieldKind::Quaternion) {
      blend::Rotation value = channel.rotation(words);
      for (std::size_t axis = 0; axis < value.size(); ++axis) value[axis] += own[axis];
      channel.set(value, words);
    } else {
      const double value = channel.number(words) + own[0];
      channel.set(channel.declared->kind == FieldKind::Angle ? blend::wrapped(value) : value, words);
    }
  }
}

}  // namespace matchwood::client_detail
