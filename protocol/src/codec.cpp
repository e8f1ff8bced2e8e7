#include "matchwood/protocol/codec.hpp"

#include <algorithm>

#include "codec_steps.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/native.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using codec_detail::Step;

/// From an object to its words.
struct Encoder {
  const CodecContext& context;
  bool keepsOnce;

  void steps(const std::vector<Step>& all, const void* object, MutableAt value) const {
    for (const Step& each : all) step(each, static_cast<const char*>(object), value);
  }

  void step(const Step& step, const char* object, MutableAt parent) const {
    if (step.once && keepsOnce) return;
    const FieldInfo& field = *step.field;
    if (field.kind == FieldKind::Fixed) {  // most of what is captured, so it skips the general path
      const double value = loadFloat(step.native, object + step.offset);
      if (value >= field.min && value <= field.max) {
        parent.words[step.word] = quantize::onGrid(field, value, field.min, field.max);
        return;
      }
    }
    const Repair repair = any(step, object + step.offset, step.in(parent));
    if (repair != Repair::None && context.onRepair) context.onRepair(field, repair);
  }

  [[nodiscard]] Repair items(const Step& step, const char* at, MutableAt value) const {
    const FieldInfo& field = *step.field;
    const std::size_t size = step.list ? step.list->size(at) : field.count;
    if (step.list) at = static_cast<const char*>(step.list->data(at));
    if (field.kind == FieldKind::Blob)
      return quantize::setBlob(field, {reinterpret_cast<const std::uint8_t*>(at), size}, value);
    const std::size_t count = std::min<std::size_t>(size, field.count);
    const MutableAt first = resizeItems(field, value, count);
    for (std::size_t item = 0; item < count; ++item)
      steps(step.inner, at + item * step.itemSize, first.item(field.children.front(), item));
    return count < size ? Repair::Truncated : Repair::None;
  }

  [[nodiscard]] Repair keyed(const Step& step, const char* at, MutableAt value) const {
    const FieldInfo& field = *step.field;
    std::vector<const void*> items;
    step.keyed->list(at, items);
    const std::size_t count = std::min<std::size_t>(items.size(), field.count);
    clearValue(field, value);
    const MutableAt first = resizeItems(field, value, count);
    for (std::size_t item = 0; item < count; ++item)
      steps(step.inner, items[item], first.item(field.children.front(), item));
    return sortKeys(field, value) && count == items.size() ? Repair::None : Repair::Truncated;
  }

  [[nodiscard]] Repair any(const Step& step, const char* at, MutableAt value) const {
    const FieldInfo& field = *step.field;
    Word* const words = value.words;
    switch (step.native) {
      case Native::F32:
      case Native::F64:
        return quantize::setNumber(field, loadFloat(step.native, at), words);
      case Native::NetId:
        std::memcpy(words, at, sizeof(NetId));
        if (context.refs) words[0] = static_cast<Word>(context.refs->fromId(NetId{words[0]}));
        return Repair::None;
      case Native::Entity:
        words[0] = static_cast<Word>(context.refs ? context.refs->idOf(at) : NetId::None);
        return Repair::None;
      case Native::String:
        return quantize::setText(field, *reinterpret_cast<const std::string*>(at), value);
      case Native::Quaternion: {
        quantize::Rotation rotation;
        std::ranges::transform(step.inner, rotation.begin(),
                               [at](const Step& axis) { return loadFloat(axis.native, at + axis.offset); });
        return quantize::setRotation(field, rotation, words);
      }
      case Native::Array:
      case Native::List:
      case Native::Optional:
        return items(step, at, value);
      case Native::Set:
      case Native::Map:
        return keyed(step, at, value);
      case Native::Variant: {
        const auto [index, held] = step.variant->held(at);
        chooseAlternative(field, value, step.inner[index].word);
        steps(step.inner[index].inner, held, value);
        return Repair::None;
      }
      default:
        return quantize::setInteger(field, loadInteger(step.native, at), step.native == Native::U64, words);
    }
  }
};

/// From words to an object.
/// A grid keeps the whole rows that it has cells for. Gives the number of those cells.
std::size_t fitGrid(const Step& step, std::size_t cells, char* at) {
  auto& width = *reinterpret_cast<std::uint32_t*>(at - step.toWidth);
  auto& height = *reinterpret_cast<std::uint32_t*>(at - step.toHeight);
  if (std::uint64_t{width} * height > cells) height = static_cast<std::uint32_t>(cells / width);
  if (width == 0 || height == 0) width = height = 0;
  return std::size_t{width} * height;
}

struct Decoder {
  const EntityRefs* refs;

  void steps(const std::vector<Step>& all, ValueAt value, void* object) const {
    for (const Step& step : all) any(step, step.in(value), static_cast<char*>(object) + step.offset);
  }

  void items(const Step& step, ValueAt value, char* at) const {
    if (step.field->kind == FieldKind::Blob) {
      const std::span<const std::uint8_t> bytes = bytesOf(*step.field, value);
      std::ranges::copy(bytes, static_cast<std::uint8_t*>(step.list->resize(at, bytes.size())));
      return;
    }
    Items items = itemsOf(*step.field, value);
    if (step.toWidth != 0) items.count = fitGrid(step, items.count, at);
    const std::shared_ptr<void> staged = step.keyed ? step.keyed->makeItems(items.count) : nullptr;
    void* const first = step.keyed ? staged.get() : step.list ? step.list->resize(at, items.count) : at;
    for (std::size_t item = 0; item < items.count; ++item)
      steps(step.inner, items[item], static_cast<char*>(first) + item * step.itemSize);
    if (step.keyed) step.keyed->assign(at, first, items.count);
  }

  void any(const Step& step, ValueAt value, char* at) const {
    const FieldInfo& field = *step.field;
    const Word* const words = value.words;
    switch (step.native) {
      case Native::F32:
      case Native::F64:
        return storeFloat(step.native, quantize::getNumber(field, words), at);
      case Native::NetId:
        *reinterpret_cast<NetId*>(at) = !refs || refs->knows(NetId{words[0]}) ? NetId{words[0]} : NetId::None;
        return;
      case Native::Entity:
        if (refs) refs->handleOf(NetId{words[0]}, at);
        return;
      case Native::String:
        reinterpret_cast<std::string*>(at)->assign(quantize::getText(field, value));
        return;
      case Native::Quaternion: {
        const quantize::Rotation rotation = quantize::getRotation(field, words);
        for (std::size_t axis = 0; axis < rotation.size(); ++axis)
          storeFloat(step.inner[axis].native, rotation[axis], at + step.inner[axis].offset);
        return;
      }
      case Native::Array:
      case Native::List:
      case Native::Optional:
      case Native::Set:
      case Native::Map:
        return items(step, value, at);
      case Native::Variant: {
        const auto held = std::ranges::find(step.inner, words[0], &Step::word);
        return steps(held->inner, value, step.variant->choose(at, held - step.inner.begin()));
      }
      default:
        return storeInteger(step.native, quantize::getInteger(field, words), at);
    }
  }
};

}  // namespace

struct Codec::Plan {
  TypeInfo type;
  std::vector<Step> steps;  // these point into `type`
};

Codec::Codec(const Declaration& declaration, const TypeInfo& wire) {
  auto plan = std::make_shared<Plan>();
  plan->type = wire;
  plan->steps = codec_detail::stepsFor(declaration.root, plan->type.root);
  plan_ = std::move(plan);
}

void Codec::toWords(const void* object, MutableAt value, const CodecContext& context) const {
  copyValue(plan_->type.root, plan_->type.defaults.at(), value);
  Encoder{context, false}.steps(plan_->steps, object, value);
}

Quantized Codec::quantize(const void* object, const CodecContext& context) const {
  Quantized value = plan_->type.defaults;
  Encoder{context, false}.steps(plan_->steps, object, value.at());
  return value;
}

bool Codec::refreshWords(const void* object, MutableAt value, const CodecContext& context,
                         MemoryTrace* trace) const {
  const Encoder encoder{context, true};
  const auto* bytes = static_cast<const char*>(object);
  if (trace && !codec_detail::retrace(plan_->steps, bytes, *trace)) {
    for (const Step& step : plan_->steps) {
      if (step.field->boxes == 0) encoder.step(step, bytes, value);
    }
    return false;
  }
  if (plan_->type.root.boxes == 0) {
    encoder.steps(plan_->steps, object, value);
    return true;
  }
  const Quantized before = Quantized::copyOf(plan_->type.root, value);
  encoder.steps(plan_->steps, object, value);
  shareBoxes(plan_->type.root, before.at(), value);
  return true;
}

void Codec::trace(const void* object, MemoryTrace& trace) const {
  codec_detail::retrace(plan_->steps, static_cast<const char*>(object), trace);
}

void Codec::fromWords(ValueAt value, void* object, const EntityRefs* refs) const {
  Decoder{refs}.steps(plan_->steps, value, object);
}

std::vector<Codec::Source> Codec::sourcesOf(std::size_t word) const {
  std::vector<Source> sources;
  for (const Step& step : plan_->steps) {
    if (step.word != word || step.once || !step.field->isScalar()) continue;
    if (step.inner.empty()) sources.push_back({step.field, step.native, step.offset});
    for (const Step& axis : step.inner)
      sources.push_back({step.field, axis.native, step.offset + axis.offset});
  }
  return sources;
}

const TypeInfo& Codec::type() const { return plan_->type; }

}  // namespace matchwood
