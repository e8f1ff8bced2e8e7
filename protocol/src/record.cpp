#include "matchwood/protocol/record.hpp"

#include "matchwood/protocol/packing.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

/// Up to this many words, setting them all costs no more than finding those in use.
constexpr std::size_t fewWords = 256;

void requireKind(const FieldInfo& field, bool fits, const char* wanted) {
  if (!fits) quantize::reject(field.path, "is " + std::string{kindName(field.kind)} + ", not " + wanted);
}

bool hasItems(const FieldInfo& field) {
  return field.kind == FieldKind::Array || field.kind == FieldKind::List;
}

}  // namespace

double FieldView::number() const {
  requireKind(*info_, info_->isNumber(), "a number");
  return quantize::getNumber(*info_, words_);
}

std::int64_t FieldView::integer() const {
  requireKind(*info_, info_->kind <= FieldKind::UInt64, "an integer");
  return quantize::getInteger(*info_, words_);
}

std::string_view FieldView::text() const {
  if (info_->kind == FieldKind::Int && !info_->labels.empty()) return info_->labels[words_[0]];
  requireKind(*info_, info_->kind == FieldKind::String, "a string");
  return quantize::getText(words_);
}

NetId FieldView::entity() const {
  requireKind(*info_, info_->kind == FieldKind::Entity, "an entity");
  const NetId id{words_[0]};
  return !refs_ || refs_->knows(id) ? id : NetId::None;
}

Quat FieldView::quaternion() const {
  requireKind(*info_, info_->kind == FieldKind::Quaternion, "a quaternion");
  const auto [x, y, z, w] = quantize::getRotation(*info_, words_);
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), static_cast<float>(w)};
}

std::size_t FieldView::size() const {
  return hasItems(*info_) ? quantize::itemCount(*info_, words_) : info_->children.size();
}

FieldView FieldView::operator[](std::size_t index) const {
  if (index >= size()) {
    quantize::reject(info_->path,
                     "has " + std::to_string(size()) + " items, and none at " + std::to_string(index));
  }
  if (hasItems(*info_)) return {info_->children.front(), words_ + quantize::itemOffset(*info_, index), refs_};
  return {info_->children[index], words_ + info_->children[index].offset, refs_};
}

FieldView FieldView::operator[](std::string_view name) const {
  const FieldInfo* child = hasItems(*info_) ? nullptr : info_->find(name);
  if (!child) quantize::reject(info_->path, "has no field \"" + std::string{name} + "\"");
  return {*child, words_ + child->offset, refs_};
}

Repair FieldRef::set(double value) {
  requireKind(info(), info().isNumber(), "a number");
  return quantize::setNumber(info(), value, target_);
}

Repair FieldRef::setInteger(std::int64_t value) {
  requireKind(info(), info().kind <= FieldKind::UInt64, "an integer");
  return quantize::setInteger(info(), value, info().kind == FieldKind::UInt64, target_);
}

Repair FieldRef::setText(std::string_view text) {
  requireKind(info(), info().kind == FieldKind::String, "a string");
  return quantize::setText(info(), text, target_);
}

Repair FieldRef::setQuaternion(const Quat& rotation) {
  requireKind(info(), info().kind == FieldKind::Quaternion, "a quaternion");
  return quantize::setRotation(info(), {rotation.x, rotation.y, rotation.z, rotation.w}, target_);
}

void FieldRef::setEntity(NetId id) {
  requireKind(info(), info().kind == FieldKind::Entity, "an entity");
  target_[0] = static_cast<Word>(id);
}

Repair FieldRef::resize(std::size_t items) {
  requireKind(info(), info().kind == FieldKind::List, "a list");
  return quantize::setLength(info(), items, target_);
}

Record::Record(const TypeInfo& type, bool setsOnlyInUse)
    : type_(&type),
      words_(type.words() == 0 ? nullptr : std::make_unique_for_overwrite<Word[]>(type.words())),
      size_(type.root.words),
      setsOnlyInUse_(setsOnlyInUse) {
  if (!setsOnlyInUse) std::ranges::fill(words(), 0);
  spreadInUse(type.root, type.defaultsInUse, words_.get());
}

Record::Record(const MessageInfo& type) : Record(type, type.words() > fewWords) {}

Record::Record(const Record& other) : Record(*other.type_, other.setsOnlyInUse_) {
  if (setsOnlyInUse_) {
    std::vector<Word> gathered;
    gatherInUse(type_->root, other.words_.get(), gathered);
    spreadInUse(type_->root, gathered, words_.get());
  } else {
    std::ranges::copy(other.words(), words_.get());
  }
}

}  // namespace matchwood
