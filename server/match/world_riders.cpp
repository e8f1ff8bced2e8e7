#include "match/world_riders.hpp"

#include "matchwood/protocol/native.hpp"

namespace matchwood::hosting {

WorldRiders::WorldRiders(const Match& match) : world_(match.world()) {
  const TypeRegistry& types = match.game().registry();
  std::optional<attaching::Shape> declared = attaching::Shape::in(types.components());
  if (!declared) throw std::logic_error("a match has a stage only if its game has called declareStage");
  shape_ = std::move(*declared);
  position_ = &types.typeOf(*findType(types.components(), shape_.component));
  for (const std::string& axis : shape_.axes) addNumbers(axis, axes_);
  addNumbers(shape_.rotation, rotation_);
}

void WorldRiders::addNumbers(std::string_view path, std::vector<Number>& out) const {
  if (path.empty()) return;
  const Member* member = &position_->root;
  std::size_t offset = 0;
  while (!path.empty()) {
    const std::string_view name = path.substr(1, path.find('.', 1) - 1);
    member = &*std::ranges::find(member->children, name, &Member::name);
    offset += member->offset;
    path.remove_prefix(name.size() + 1);
  }
  if (member->children.empty()) out.push_back({member->native, offset});
  for (const Member& part : member->children) out.push_back({part.native, offset + part.offset});
}

attaching::Place WorldRiders::read(const void* position) const {
  const auto load = [position](const Number& number) {
    return loadFloat(number.native, static_cast<const std::byte*>(position) + number.offset);
  };
  attaching::Place place;
  std::ranges::transform(axes_, place.at.begin(), load);
  if (shape_.up) {
    place.facing = shape_.facingOf(load(rotation_.front()));
  } else {
    std::ranges::transform(rotation_, place.facing.begin(), load);
  }
  return place;
}

void WorldRiders::write(const attaching::Place& place, void* position) const {
  const auto store = [position](const Number& number, double value) {
    storeFloat(number.native, value, static_cast<std::byte*>(position) + number.offset);
  };
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) store(axes_[axis], place.at.at(axis));
  for (std::size_t part = 0; part < rotation_.size(); ++part)
    store(rotation_[part], shape_.up ? shape_.angleOf(place.facing) : place.facing.at(part));
}

std::optional<attaching::Place> WorldRiders::readPlace(Entity entity) {
  const void* position = position_->access->find(world_, entity);
  return position ? std::optional{read(position)} : std::nullopt;
}

std::optional<Attachment> WorldRiders::readAttachment(Entity entity) {
  const auto* held = world_.tryGet<const Attachment>(entity);
  return held ? std::optional{*held} : std::nullopt;
}

void WorldRiders::writePlace(Entity entity, const attaching::Place& place) {
  write(place, position_->access->findToWrite(world_, entity));
}

void WorldRiders::writeAttachment(Entity entity, const Attachment& held) {
  world_.get<Attachment>(entity) = held;
}

}  // namespace matchwood::hosting
