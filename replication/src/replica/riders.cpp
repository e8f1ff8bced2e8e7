#include "matchwood/replication/riders.hpp"

#include <stdexcept>

#include "matchwood/protocol/blend.hpp"

namespace matchwood::attaching {
namespace {

using blend::Rotation;
using Point = std::array<double, 3>;

constexpr std::array<std::string_view, 3> axisNames{"x", "y", "z"};

Rotation inverseOf(const Rotation& turn) { return {-turn[0], -turn[1], -turn[2], turn[3]}; }

Rotation normalized(const Rotation& turn) {
  const double length = std::sqrt(blend::dot(turn, turn));
  if (!(length > 0)) return {0, 0, 0, 1};
  return {turn[0] / length, turn[1] / length, turn[2] / length, turn[3] / length};
}

/// First `b`, and then `a`.
Rotation product(const Rotation& a, const Rotation& b) {
  return normalized({a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
                     a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
                     a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
                     a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]});
}

Point plus(const Point& a, const Point& b, double times = 1) {
  return {a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]};
}

Point turned(const Rotation& rotation, const Point& point) {
  const Rotation q = normalized(rotation);
  const auto cross = [&q](const Point& v) {
    return Point{q[1] * v[2] - q[2] * v[1], q[2] * v[0] - q[0] * v[2], q[0] * v[1] - q[1] * v[0]};
  };
  const Point once = cross(point);
  return plus(plus(point, once, 2 * q[3]), cross(once), 2);
}

void setLocal(Attachment& held, const Place& local) {
  const Pose pose = poseOf(local);
  held.at = pose.at;
  held.facing = pose.facing;
}

}  // namespace

Place placeOf(const Pose& pose) {
  return {{pose.at.x, pose.at.y, pose.at.z}, {pose.facing.x, pose.facing.y, pose.facing.z, pose.facing.w}};
}

Pose poseOf(const Place& place) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const auto& [at, facing] = place;
  return {{narrow(at[0]), narrow(at[1]), narrow(at[2])},
          {narrow(facing[0]), narrow(facing[1]), narrow(facing[2]), narrow(facing[3])}};
}

Place compose(const Place& base, const Place& local) {
  return {plus(base.at, turned(base.facing, local.at)), product(base.facing, local.facing)};
}

Place relative(const Place& base, const Place& world) {
  const Rotation back = inverseOf(base.facing);
  return {turned(back, plus(world.at, base.at, -1)), product(back, world.facing)};
}

Place mix(const Place& from, const Place& to, double share) {
  return {plus(from.at, plus(to.at, from.at, -1), share), blend::slerp(from.facing, to.facing, share)};
}

Place shifted(const Place& place, const Place& shift) {
  return {plus(place.at, shift.at), product(shift.facing, place.facing)};
}

Place shiftBetween(const Place& from, const Place& to) {
  return {plus(to.at, from.at, -1), product(to.facing, inverseOf(from.facing))};
}

std::optional<Shape> Shape::in(const std::vector<ComponentInfo>& components) {
  const std::optional<std::size_t> found = findType(components, shapeName);
  if (!found || components[*found].root.children.empty()) return std::nullopt;
  const auto role = [&](std::string_view name) -> std::string {
    for (const std::string& label : components[*found].root.children.front().labels) {
      if (label.starts_with(std::string{name} + '=')) return label.substr(name.size() + 1);
    }
    return {};
  };
  Shape shape{role("component"), {role("x"), role("y"), role("z")}, role("rotation"), {}};
  const auto* const up = std::ranges::find(axisNames, role("up"));
  if (up != axisNames.end()) shape.up = static_cast<Axis>(up - axisNames.begin());
  return shape;
}

std::vector<std::string> Shape::labels() const {
  const std::string_view upName = up ? axisNames.at(static_cast<std::size_t>(*up)) : "";
  return {"component=" + component, "x=" + axes[0],         "y=" + axes[1],
          "z=" + axes[2],           "rotation=" + rotation, "up=" + std::string{upName}};
}

Rotation Shape::facingOf(double angle) const {
  Rotation facing{0, 0, 0, std::cos(angle / 2)};
  facing.at(static_cast<std::size_t>(*up)) = std::sin(angle / 2);
  return facing;
}

double Shape::angleOf(const Rotation& facing) const {
  return blend::wrapped(2 * std::atan2(facing.at(static_cast<std::size_t>(*up)), facing[3]));
}

Place Shape::flattened(Place place) const {
  if (axes[2].empty()) place.at[2] = 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (rotation.empty() || (up && axis != static_cast<std::size_t>(*up))) place.facing.at(axis) = 0;
  }
  place.facing = normalized(place.facing);
  return place;
}

Entity Riders::baseOf(Entity entity) {
  const std::optional<Attachment> held = readAttachment(entity);
  return held ? held->base : Entity{};
}

Riders::Footing Riders::footingOf(Entity rider, Entity base) {
  for (int depth = 0; base; base = baseOf(base)) {
    if (base == rider) return Footing::OnItself;
    if (++depth > deepestNesting) return Footing::TooDeep;
  }
  return Footing::Firm;
}

std::optional<Place> Riders::carry(Entity entity) {
  const std::optional<Place> place = readPlace(entity);
  std::optional<Attachment> held = place ? readAttachment(entity) : std::nullopt;
  if (!held || !held->base) return place;
  const Footing footing = footingOf(entity, held->base);
  if (footing == Footing::TooDeep) return place;
  const std::optional<Place> base = footing == Footing::Firm ? carry(held->base) : std::nullopt;
  if (!base) {
    lostBase(entity);
    return place;
  }
  if (!moves(entity)) return compose(*base, localOf(*held));

  // Only what has changed is taken over, so that rounding never moves a rider that stands still.
  if (held->wasCarried && *place != held->carriedTo) {
    const Pose moved = poseOf(compose(shape().flattened(localOf(*held)), relative(held->carriedTo, *place)));
    held->at = moved.at;
    if (place->facing != held->carriedTo.facing) held->facing = moved.facing;
  }
  writePlace(entity, compose(*base, localOf(*held)));
  held->carriedTo = *readPlace(entity);
  held->wasCarried = true;
  writeAttachment(entity, *held);
  return held->carriedTo;
}

bool Riders::attach(Entity rider, Entity base, const std::optional<Pose>& local) {
  if (!moves(rider) || !readPlace(rider)) return false;
  const std::optional<Attachment> before = readAttachment(rider);
  if (!before) throw std::logic_error("an entity that is attached must be spawned with an mw::Attachment");
  if (before->base == base && !(base && local)) return true;
  if (footingOf(rider, base) != Footing::Firm) return false;
  const std::optional<Place> below = base ? carry(base) : std::nullopt;
  if (base && !below) return false;

  const Place place = *carry(rider);
  Attachment held{.base = base};
  if (below) setLocal(held, shape().flattened(local ? placeOf(*local) : relative(*below, place)));
  writeAttachment(rider, held);
  carry(rider);
  return true;
}

}  // namespace matchwood::attaching

namespace matchwood {

Vec3 toWorld(const Pose& pose, const Vec3& local) {
  return attaching::poseOf(compose(attaching::placeOf(pose), attaching::placeOf({local, {}}))).at;
}

Vec3 toLocal(const Pose& pose, const Vec3& world) {
  return attaching::poseOf(relative(attaching::placeOf(pose), attaching::placeOf({world, {}}))).at;
}

}  // namespace matchwood
