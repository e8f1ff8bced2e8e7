#include "matchwood/protocol/record.hpp"

#include "matchwood/protocol/keys.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

void requireKind(const FieldInfo& field, bool fits, const char* wanted) {
  if (!fits) quantize::reject(field.path, "is " + std::string{kindName(field.kind)} + ", not " + wanted);
}

void requireIndex(const FieldView& view, std::size_t index) {
  requireKind(view.info(), !view.info().hasBytes() && view.info().kind != FieldKind::Variant,
              "a collection or a struct");
  if (index < view.size()) return;
  quantize::reject(view.info().path,
                   "has " + std::to_string(view.size()) + " items, and none at " + std::to_string(index));
}

const FieldInfo& memberOf(const FieldInfo& field, std::string_view name) {
  const FieldInfo* child = field.hasItems() ? nullptr : field.find(name);
  if (!child) quantize::reject(field.path, "has no field \"" + std::string{name} + "\"");
  return *child;
}

const FieldInfo& keyIn(const FieldInfo& field) {
  requireKind(field, field.hasKeys(), "a set or a map");
  return keyOf(field);
}

}  // namespace

double FieldView::number() const {
  requireKind(*info_, info_->isNumber(), "a number");
  return quantize::getNumber(*info_, value_.words);
}

std::int64_t FieldView::integer() const {
  requireKind(*info_, info_->kind <= FieldKind::UInt64, "an integer");
  return quantize::getInteger(*info_, value_.words);
}

std::string_view FieldView::text() const {
  if (info_->kind == FieldKind::Int && !info_->labels.empty()) return info_->labels[value_.words[0]];
  requireKind(*info_, info_->kind == FieldKind::String, "a string");
  return quantize::getText(*info_, value_);
}

NetId FieldView::entity() const {
  requireKind(*info_, info_->kind == FieldKind::Entity, "an entity");
  const NetId id{value_.words[0]};
  return !refs_ || refs_->knows(id) ? id : NetId::None;
}

Quat FieldView::quaternion() const {
  requireKind(*info_, info_->kind == FieldKind::Quaternion, "a quaternion");
  const auto [x, y, z, w] = quantize::getRotation(*info_, value_.words);
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), static_cast<float>(w)};
}

std::span<const std::uint8_t> FieldView::bytes() const {
  requireKind(*info_, info_->hasBytes(), "a blob");
  return bytesOf(*info_, value_);
}

std::size_t FieldView::size() const {
  if (info_->kind == FieldKind::Blob) return bytes().size();
  return info_->hasItems() ? itemsOf(*info_, value_).count : info_->children.size();
}

FieldView FieldView::operator[](std::size_t index) const {
  requireIndex(*this, index);
  if (info_->hasItems()) return {info_->children.front(), itemsOf(*info_, value_)[index], refs_};
  return {info_->children[index], value_.member(info_->children[index]), refs_};
}

FieldView FieldView::operator[](std::string_view name) const {
  const FieldInfo& child = memberOf(*info_, name);
  if (info_->kind == FieldKind::Variant && &child != &alternativeOf(*info_, value_))
    quantize::reject(info_->path,
                     "holds \"" + alternativeOf(*info_, value_).name + "\", not \"" + child.name + '"');
  return {child, value_.member(child), refs_};
}

std::optional<FieldView> FieldView::held() const {
  if (info_->kind == FieldKind::Variant) return (*this)[alternativeOf(*info_, value_).name];
  requireKind(*info_, info_->kind == FieldKind::Optional, "an optional or a variant");
  return size() > 0 ? std::optional{(*this)[0]} : std::nullopt;
}

std::optional<FieldView> FieldView::find(std::string_view key) const {
  const FieldInfo& field = keyIn(*info_);
  if (!field.labels.empty()) return find(std::ranges::find(field.labels, key) - field.labels.begin());
  Quantized wanted = Quantized::blank(field);
  return FieldRef{field, wanted.at()}.setText(key) == Repair::None ? findKey(wanted.at()) : std::nullopt;
}

std::optional<FieldView> FieldView::find(std::int64_t key) const {
  const FieldInfo& field = keyIn(*info_);
  std::array<Word, 2> wanted{static_cast<Word>(key)};
  const bool fits = field.kind == FieldKind::Entity
                        ? wanted[0] == key
                        : FieldRef{field, wanted.data()}.setInteger(key) == Repair::None;
  return fits ? findKey(wanted.data()) : std::nullopt;
}

std::optional<FieldView> FieldView::findKey(ValueAt key) const {
  const std::optional<std::size_t> index = indexOfKey(*info_, value_, key);
  if (!index) return std::nullopt;
  return info_->kind == FieldKind::Map ? (*this)[*index][1] : (*this)[*index];
}

Repair FieldRef::set(double value) {
  requireKind(info(), info().isNumber(), "a number");
  return quantize::setNumber(info(), value, target_.words);
}

Repair FieldRef::setInteger(std::int64_t value) {
  requireKind(info(), info().kind <= FieldKind::UInt64, "an integer");
  return quantize::setInteger(info(), value, info().kind == FieldKind::UInt64, target_.words);
}

Repair FieldRef::setText(std::string_view text) {
  requireKind(info(), info().kind == FieldKind::String, "a string");
  return quantize::setText(info(), text, target_);
}

Repair FieldRef::setQuaternion(const Quat& rotation) {
  requireKind(info(), info().kind == FieldKind::Quaternion, "a quaternion");
  return quantize::setRotation(info(), {rotation.x, rotation.y, rotation.z, rotation.w}, target_.words);
}

void FieldRef::setEntity(NetId id) {
  requireKind(info(), info().kind == FieldKind::Entity, "an entity");
  target_.words[0] = static_cast<Word>(id);
}

Repair FieldRef::setBytes(std::span<const std::uint8_t> bytes) {
  requireKind(info(), info().kind == FieldKind::Blob, "a blob");
  return quantize::setBlob(info(), bytes, target_);
}

Repair FieldRef::resize(std::size_t items) {
  requireKind(info(), info().hasItems() && info().kind != FieldKind::Array, "a list");
  resizeItems(info(), target_, std::min<std::size_t>(items, info().count));
  return items > info().count ? Repair::Truncated : Repair::None;
}

FieldRef FieldRef::choose(std::string_view alternative) {
  requireKind(info(), info().kind == FieldKind::Variant, "a variant");
  const FieldInfo& child = memberOf(info(), alternative);
  return {child, chooseAlternative(info(), target_, &child - info().children.data())};
}

FieldRef FieldRef::operator[](std::size_t index) const {
  requireIndex(*this, index);
  if (!info().hasItems()) return {info().children[index], target_.member(info().children[index])};
  return {info().children.front(), resizeItems(info(), target_, size()).item(info().children.front(), index)};
}

FieldRef FieldRef::operator[](std::string_view name) const {
  const FieldInfo& child = FieldView::operator[](name).info();
  return {child, target_.member(child)};
}

}  // namespace matchwood
