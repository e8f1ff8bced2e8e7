#include "netcode/state_layout.hpp"

namespace matchwood::client_detail {

StateLayout::StateLayout(const Schema& schema, const std::vector<std::string>& names,
                         const std::vector<std::string>& teleports, bool carries)
    : pose(PoseWords::of(schema)) {
  for (const std::string& name : names) add(schema, placeOf(schema, name).component);
  if (carries && pose && partOf(pose->component)) {
    if (!partOf(pose->attachment)) add(schema, pose->attachment);
    position = partOf(pose->component);
    attachment = partOf(pose->attachment);
  }
  for (const std::string& path : teleports) {
    const Part* part = partOf(placeOf(schema, path).component);
    if (!part) throw std::invalid_argument('"' + path + "\" is not in a predicted component");
    const FieldPlace place =
        placeIn(part->type->root, std::string_view{path}.substr(part->declared->name.size()));
    markers_.emplace_back(part->offset + place.offset, part->offset + place.offset + place.field->words);
  }
}

void StateLayout::add(const Schema& schema, std::size_t component) {
  const auto& all = schema.components;
  const FieldInfo& declared = all[component].root;
  const auto exact =
      std::ranges::find_if(all, [&](const ComponentInfo& info) { return info.exactOf == component; });
  if (exact == all.end())
    throw std::invalid_argument("the server has not declared \"" + declared.name + "\" with predict()");
  parts.push_back({parts.size(), component, static_cast<std::size_t>(exact - all.begin()), &declared, &*exact,
                   width, Blender{declared, exact->root, {}}});
  width += exact->words();
}

const StateLayout::Part* StateLayout::partOf(std::size_t component) const {
  const auto found = std::ranges::find(parts, component, &Part::component);
  return found != parts.end() ? &*found : nullptr;
}

// Only its owner is sent an entity's full-precision copies.
bool StateLayout::isOwn(const ReplicaEntity& entity) const {
  return std::ranges::any_of(parts, [&](const Part& part) { return entity.find(part.exact).has_value(); });
}

bool StateLayout::canPredict(const ReplicaEntity& entity) const {
  return std::ranges::any_of(
      parts, [&](const Part& part) { return entity.find(part.component) || entity.find(part.exact); });
}

bool StateLayout::teleports(const Word* from, const Word* to) const {
  return std::ranges::any_of(markers_, [&](const auto& range) {
    return !std::equal(from + range.first, from + range.second, to + range.first);
  });
}

NetId StateLayout::baseOf(const Word* state) const {
  return attachment ? baseIn(attachment->in(state)) : NetId::None;
}

void StateLayout::blend(const Word* before, const Word* from, const Word* to, double share, Word* out) const {
  for (const Part& part : parts) {
    const Segment segment{before ? Keyframe{ValueAt{before + part.offset}, -1} : Keyframe{},
                          {ValueAt{from + part.offset}, 0},
                          {ValueAt{to + part.offset}, 1}};
    part.blender.blend(segment, share, out + part.offset);
  }
  if (attachment) forgetBaseIfOther(attachment->in(from), attachment->in(to), attachment->in(out));
}

}  // namespace matchwood::client_detail
