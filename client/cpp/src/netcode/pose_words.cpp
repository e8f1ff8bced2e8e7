#include "netcode/pose_words.hpp"

#include "matchwood/protocol/items.hpp"

namespace matchwood::client_detail {
namespace {

template <class Value>
Value along(Value value, const std::vector<std::size_t>& route) {
  for (const std::size_t member : route) value = value[member];
  return value;
}

std::vector<std::size_t> routeTo(const FieldInfo& root, std::string_view path) {
  if (path.empty() || !placeIn(root, path).field)
    throw std::invalid_argument("the server's stage names no field of \"" + root.name + '"');
  std::vector<std::size_t> route;
  for (const FieldInfo* parent = &root; !path.empty();) {
    const std::string_view name = path.substr(1, path.find('.', 1) - 1);
    const FieldInfo* child = parent->find(name);
    if (!child) throw std::invalid_argument("the server's stage names no field of \"" + root.name + '"');
    route.push_back(static_cast<std::size_t>(child - parent->children.data()));
    parent = child;
    path.remove_prefix(name.size() + 1);
  }
  return route;
}

}  // namespace

std::optional<PoseWords> PoseWords::of(const Schema& schema) {
  std::optional<attaching::Shape> shape = attaching::Shape::in(schema.components);
  if (!shape) return std::nullopt;
  PoseWords made;
  made.component = placeOf(schema, shape->component).component;
  made.attachment = placeOf(schema, attaching::attachmentName).component;
  const FieldInfo& root = schema.components[made.component].root;
  for (std::size_t axis = 0; axis < (shape->axes[2].empty() ? 2U : 3U); ++axis)
    made.axes_.push_back(routeTo(root, shape->axes.at(axis)));
  if (!shape->rotation.empty()) made.rotation_ = routeTo(root, shape->rotation);
  made.shape = std::move(*shape);
  return made;
}

attaching::Place PoseWords::read(const FieldView& position) const {
  attaching::Place place;
  if (!rotation_.empty()) {
    const FieldView rotation = along(position, rotation_);
    place.facing =
        shape.up ? shape.facingOf(rotation.number()) : attaching::placeOf({{}, rotation.quaternion()}).facing;
  }
  for (std::size_t axis = 0; axis < axes_.size(); ++axis)
    place.at.at(axis) = along(position, axes_[axis]).number();
  return place;
}

void PoseWords::write(const attaching::Place& place, const FieldRef& position) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) along(position, axes_[axis]).set(place.at.at(axis));
  if (rotation_.empty()) return;
  FieldRef rotation = along(position, rotation_);
  shape.up ? rotation.set(shape.angleOf(place.facing)) : rotation.setQuaternion(poseOf(place).facing);
}

void PoseWords::copy(const FieldView& from, const FieldRef& to) const {
  const auto copyAlong = [&](const Route& route) {
    const FieldView value = along(from, route);
    copyValue(value.info(), value.at(), along(to, route).data());
  };
  std::ranges::for_each(axes_, copyAlong);
  if (!rotation_.empty()) copyAlong(rotation_);
}

NetId baseIn(const FieldView& attachment) {
  return FieldView{attachment.info(), attachment.at()}[0].entity();
}

Attachment attachmentIn(const FieldView& attachment) {
  const auto axis = [at = attachment[1]](std::size_t index) {
    return static_cast<float>(at[index].number());
  };
  return {.base = remoteHandle(baseIn(attachment)),
          .at = {axis(0), axis(1), axis(2)},
          .facing = attachment[2].quaternion()};
}

void setAttachment(const Attachment& held, const FieldRef& attachment) {
  attachment[0].setEntity(netIdOf(held.base));
  std::size_t axis = 0;
  for (const float value : {held.at.x, held.at.y, held.at.z}) attachment[1][axis++].set(value);
  attachment[2].setQuaternion(held.facing);
}

void forgetBaseIfOther(const FieldView& one, const FieldView& other, const FieldRef& blended) {
  if (baseIn(one) != baseIn(other)) blended[0].setEntity(NetId::None);
}

}  // namespace matchwood::client_detail
