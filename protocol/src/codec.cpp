#include "matchwood/protocol/codec.hpp"

#include <algorithm>

#include "matchwood/protocol/native.hpp"
#include "matchwood/protocol/packing.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace codec_detail {

/// A member matched to its wire field. Structs and vectors are flattened into their leaves.
struct Step {
  const FieldInfo* field;
  Native native;
  bool once;
  std::size_t offset;  ///< In bytes, from the object or item.
  std::size_t word;    ///< In words, likewise.
  std::size_t itemSize = 0;
  const ListAccess* list = nullptr;
  std::vector<Step> inner;  ///< The steps of one item, or a quaternion's components.
};

}  // namespace codec_detail

namespace {

using codec_detail::Step;
using quantize::reject;

bool accepts(const Member& member, const FieldInfo& field) {
  switch (field.kind) {
    case FieldKind::Bool:
      return member.native == Native::Bool;
    case FieldKind::Int:
    case FieldKind::Int64:
    case FieldKind::UInt64:
      return isInteger(member.native);
    case FieldKind::Fixed:
    case FieldKind::Float32:
    case FieldKind::Float64:
    case FieldKind::Angle:
      return isFloat(member.native);
    case FieldKind::Entity:
      return member.native == Native::NetId || member.native == Native::Entity;
    case FieldKind::String:
      return member.native == Native::String;
    case FieldKind::Quaternion:
      return member.native == Native::Quaternion;
    case FieldKind::Array:
      return member.native == Native::Array && member.arrayLength == field.count;
    case FieldKind::List:
      return member.native == Native::List;
    default:
      return member.native == Native::Struct || member.native == Native::Vector;
  }
}

bool holdsEveryValue(Native native, const FieldInfo& field) {
  if (field.kind == FieldKind::Int64) return native == Native::I64;
  if (field.kind == FieldKind::UInt64) return native == Native::U64;
  return integerRange(native).min <= field.min && field.max <= integerRange(native).max;
}

/// Appends the steps for `member`, which starts where `at` says.
void match(const Member& member, const FieldInfo& field, const Step& at, std::vector<Step>& steps) {
  if (!accepts(member, field)) {
    const std::string length = field.kind == FieldKind::Array ? " of " + std::to_string(field.count) : "";
    reject(field.path, "is " + std::string{kindName(field.kind)} + length + " on the server, and not here");
  }
  if (isInteger(member.native) && !holdsEveryValue(member.native, field)) {
    reject(field.path, "has a wider range on the server than its type here can hold");
  }
  Step step{&field, member.native, at.once || field.once, at.offset + member.offset, at.word + field.offset};
  if (member.native == Native::Struct || member.native == Native::Vector) {
    for (const Member& child : member.children) {
      const FieldInfo* counterpart = field.find(child.name);
      if (!counterpart) reject(field.path + "." + child.name, "is declared here, and the server lacks it");
      match(child, *counterpart, step, steps);
    }
    return;
  }
  if (member.native == Native::Quaternion) {
    for (const Member& axis : member.children)
      step.inner.push_back({&field, axis.native, false, axis.offset, 0});
  } else if (!member.children.empty()) {
    step.itemSize = member.children.front().size;
    step.list = member.list;
    match(member.children.front(), field.children.front(), Step{}, step.inner);
  }
  steps.push_back(std::move(step));
}

const std::string* findHandle(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.native == Native::Entity) return &step.field->path;
    if (const std::string* path = findHandle(step.inner)) return path;
  }
  return nullptr;
}

void encodeSteps(const std::vector<Step>& steps, const char* object, Word* words, const CodecContext& context,
                 bool keepOnce);

Repair encodeItems(const Step& step, const char* at, Word* words, const CodecContext& context,
                   bool keepOnce) {
  const FieldInfo& field = *step.field;
  Repair repair = Repair::None;
  if (step.list) {
    repair = quantize::setLength(field, step.list->size(at), words);
    at = static_cast<const char*>(step.list->data(at));
  }
  for (std::size_t item = 0; item < quantize::itemCount(field, words); ++item) {
    encodeSteps(step.inner, at + item * step.itemSize, words + quantize::itemOffset(field, item), context,
                keepOnce);
  }
  return repair;
}

Repair encodeStep(const Step& step, const char* at, Word* words, const CodecContext& context, bool keepOnce) {
  const FieldInfo& field = *step.field;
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
      return quantize::setText(field, *reinterpret_cast<const std::string*>(at), words);
    case Native::Quaternion: {
      quantize::Rotation rotation;
      std::ranges::transform(step.inner, rotation.begin(),
                             [at](const Step& axis) { return loadFloat(axis.native, at + axis.offset); });
      return quantize::setRotation(field, rotation, words);
    }
    case Native::Array:
    case Native::List:
      return encodeItems(step, at, words, context, keepOnce);
    default:
      return quantize::setInteger(field, loadInteger(step.native, at), step.native == Native::U64, words);
  }
}

void encodeSteps(const std::vector<Step>& steps, const char* object, Word* words, const CodecContext& context,
                 bool keepOnce) {
  for (const Step& step : steps) {
    if (step.once && keepOnce) continue;
    const FieldInfo& field = *step.field;
    if (field.kind == FieldKind::Fixed) {  // most of what is captured, so it skips the general path
      const double value = loadFloat(step.native, object + step.offset);
      if (value >= field.min && value <= field.max) {
        words[step.word] = quantize::onGrid(field, value, field.min, field.max);
        continue;
      }
    }
    const Repair repair = encodeStep(step, object + step.offset, words + step.word, context, keepOnce);
    if (repair != Repair::None && context.onRepair) context.onRepair(field, repair);
  }
}

void decodeSteps(const std::vector<Step>& steps, const Word* words, char* object, const EntityRefs* refs);

void decodeStep(const Step& step, const Word* words, char* at, const EntityRefs* refs) {
  const FieldInfo& field = *step.field;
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
      reinterpret_cast<std::string*>(at)->assign(quantize::getText(words));
      return;
    case Native::Quaternion: {
      const quantize::Rotation rotation = quantize::getRotation(field, words);
      for (std::size_t axis = 0; axis < rotation.size(); ++axis) {
        storeFloat(step.inner[axis].native, rotation[axis], at + step.inner[axis].offset);
      }
      return;
    }
    case Native::Array:
    case Native::List: {
      const std::size_t count = quantize::itemCount(field, words);
      char* const items = step.list ? static_cast<char*>(step.list->resize(at, count)) : at;
      for (std::size_t item = 0; item < count; ++item) {
        decodeSteps(step.inner, words + quantize::itemOffset(field, item), items + item * step.itemSize,
                    refs);
      }
      return;
    }
    default:
      return storeInteger(step.native, quantize::getInteger(field, words), at);
  }
}

void decodeSteps(const std::vector<Step>& steps, const Word* words, char* object, const EntityRefs* refs) {
  for (const Step& step : steps) decodeStep(step, words + step.word, object + step.offset, refs);
}

}  // namespace

struct Codec::Plan {
  TypeInfo type;
  std::vector<Step> steps;  // these point into `type`
};

Codec::Codec(const Declaration& declaration, const TypeInfo& wire) {
  auto plan = std::make_shared<Plan>();
  plan->type = wire;
  match(declaration.root, plan->type.root, Step{}, plan->steps);
  plan_ = std::move(plan);
}

void Codec::toWords(const void* object, Word* words, const CodecContext& context) const {
  std::fill_n(words, plan_->type.words(), 0);
  toWordsInUse(object, words, context);
}

void Codec::toWordsInUse(const void* object, Word* words, const CodecContext& context) const {
  spreadInUse(plan_->type.root, plan_->type.defaultsInUse, words);
  encodeSteps(plan_->steps, static_cast<const char*>(object), words, context, false);
}

void Codec::refreshWords(const void* object, Word* words, const CodecContext& context) const {
  encodeSteps(plan_->steps, static_cast<const char*>(object), words, context, true);
}

void Codec::fromWords(const Word* words, void* object, const EntityRefs* refs) const {
  decodeSteps(plan_->steps, words, static_cast<char*>(object), refs);
}

const TypeInfo& Codec::type() const { return plan_->type; }

const std::string* Codec::handleField() const { return findHandle(plan_->steps); }

}  // namespace matchwood
