#include "api/excerpts.hpp"

#include <algorithm>
#include <utility>

#include <matchwood/protocol/keys.hpp>
#include <matchwood/protocol/native.hpp>
#include <matchwood/protocol/record.hpp>

namespace matchwood::serving {
namespace {

// A set or a map can only be listed whole. That costs half as much as copying it, and is not worth doing to
// show less than a small part.
constexpr std::size_t keysListedPerNumber = 2;
constexpr std::size_t mostListedPerNumberShown = 64;

}  // namespace

Excerpt Excerpter::copy(const Member& root, const Codec& codec, const void* object) {
  const FieldInfo& field = codec.type().root;
  if (field.boxes == 0) return {codec.quantize(object, {.refs = refs_})};
  Quantized value = Quantized::blank(field);
  any(root, field, object, value.at());
  return {std::move(value), std::exchange(cuts_, {})};
}

void Excerpter::any(const Member& member, const FieldInfo& field, const void* parent, MutableAt value) {
  const std::byte* at = static_cast<const std::byte*>(parent) + member.offset;
  if (depth_ == 0) leftInField_ = std::min(left_, perField_);
  if (member.native == Native::String) return bytes(field, *reinterpret_cast<const std::string*>(at), value);
  if (field.kind == FieldKind::Blob)
    return bytes(field, {static_cast<const char*>(member.list->data(at)), member.list->size(at)}, value);
  if (field.hasItems()) return items(member, field, at, value);
  if (field.isScalar() || field.kind == FieldKind::Quaternion) return scalar(member, field, at, value);
  if (field.kind == FieldKind::Variant) {
    const auto [index, held] = member.variant->held(at);
    return any(member.children[index], field.children[index], held, chooseAlternative(field, value, index));
  }
  for (std::size_t index = 0; index < field.children.size(); ++index)
    any(member.children[index], field.children[index], at, value.member(field.children[index]));
}

void Excerpter::bytes(const FieldInfo& field, std::string_view all, MutableAt value) {
  std::size_t shown = field.isBoxed ? std::min(all.size(), leftInField_ * sizeof(Word)) : all.size();
  const auto isInsideCharacter = [&] { return (static_cast<unsigned char>(all[shown]) & 0xc0U) == 0x80; };
  while (field.kind == FieldKind::String && shown > 0 && shown < all.size() && isInsideCharacter()) --shown;
  if (field.isBoxed) spend((shown + sizeof(Word) - 1) / sizeof(Word));
  noteCut(field, shown, all.size());
  if (field.kind == FieldKind::String) {
    FieldRef{field, value}.setText(all.substr(0, shown));
  } else {
    FieldRef{field, value}.setBytes({reinterpret_cast<const std::uint8_t*>(all.data()), shown});
  }
}

void Excerpter::items(const Member& member, const FieldInfo& field, const void* at, MutableAt value) {
  const FieldInfo& item = field.children.front();
  const std::size_t size = member.keyed  ? member.keyed->size(at)
                           : member.list ? member.list->size(at)
                                         : field.count;
  const std::size_t cost = std::max<std::size_t>(item.words + item.boxes, 1);
  // An item that is larger than a field's share is shown while the page has room for it.
  const bool isShown =
      leftInField_ > 0 && cost <= left_ && (!member.keyed || size <= perField_ * mostListedPerNumberShown);
  const std::size_t room = isShown ? std::max<std::size_t>(leftInField_ / cost, 1) : 0;
  const std::size_t most = std::min<std::size_t>({size, field.count, field.isBoxed ? room : size});
  std::vector<const void*> listed;
  if (member.keyed && most > 0) member.keyed->list(at, listed);
  const auto* first = static_cast<const std::byte*>(member.list ? member.list->data(at) : at);

  const MutableAt into = resizeItems(field, value, most);
  std::size_t shown = 0;
  depth_ += field.isBoxed ? 1 : 0;
  for (; shown < most && (!field.isBoxed || leftInField_ > 0); ++shown) {
    const Member& each = member.children.front();
    any(each, item, member.keyed ? listed[shown] : first + shown * each.size, into.item(item, shown));
    if (field.isBoxed) spend(cost);
  }
  depth_ -= field.isBoxed ? 1 : 0;
  left_ -= std::min(left_, listed.size() / keysListedPerNumber);
  leftInField_ = std::min(leftInField_, left_);
  resizeItems(field, value, shown);
  // Without a box, an array would read as all zeros.
  if (field.kind == FieldKind::Array && shown == 0) value.boxes[0] = std::make_shared<const ItemBox>();
  if (field.hasKeys()) sortKeys(field, value);
  noteCut(field, shown, size);
}

void Excerpter::scalar(const Member& member, const FieldInfo& field, const std::byte* at,
                       MutableAt value) const {
  FieldRef target{field, value};
  if (member.native == Native::Quaternion) {
    const auto axis = [&](std::size_t index) {
      return static_cast<float>(loadFloat(member.children[index].native, at + member.children[index].offset));
    };
    target.setQuaternion({axis(0), axis(1), axis(2), axis(3)});
  } else if (member.native == Native::Entity) {
    target.setEntity(refs_ ? refs_->idOf(at) : NetId::None);
  } else if (member.native == Native::NetId) {
    target.setEntity(*reinterpret_cast<const NetId*>(at));
  } else if (isFloat(member.native)) {
    target.set(loadFloat(member.native, at));
  } else {
    target.setInteger(loadInteger(member.native, at));
  }
}

void Excerpter::spend(std::size_t amount) {
  left_ -= std::min(left_, amount);
  leftInField_ -= std::min(leftInField_, amount);
}

void Excerpter::noteCut(const FieldInfo& field, std::size_t shown, std::size_t size) {
  if (shown == size) return;
  auto cut = std::ranges::find(cuts_, &field, &Cut::field);
  if (cut == cuts_.end()) cut = cuts_.insert(cut, {&field, 0, 0});
  cut->shown += shown;
  cut->size += size;
}

}  // namespace matchwood::serving
