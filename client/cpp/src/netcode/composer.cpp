#include "netcode/composer.hpp"

#include "netcode/interpolator.hpp"

namespace matchwood::client_detail {

void Composer::compose(double elapsed, double fade) {
  ++frame_;
  elapsed_ = elapsed;
  fade_ = fade;
  for (const InterpolatedEntity* entity : view_.visible) {
    if (entity->find(pose.attachment)) place(entity->id(), 0);
  }
  std::erase_if(riders_, [this](const auto& entry) { return entry.second.frame != frame_; });
}

std::optional<attaching::Place> Composer::place(NetId id, int depth) {
  using namespace attaching;
  const InterpolatedEntity* entity = view_.find(id);
  const std::optional<FieldView> position = entity ? entity->find(pose.component) : std::nullopt;
  if (!position || depth > deepestNesting) return std::nullopt;
  const Place own = pose.read(*position);
  const std::optional<FieldView> attachment = entity->find(pose.attachment);
  if (!attachment) return own;
  Rider& rider = riders_[id];
  const std::uint64_t last = std::exchange(rider.frame, frame_);
  if (last == frame_) return rider.isPlacing ? std::nullopt : std::optional{own};

  rider.isPlacing = true;
  const std::optional<Place> below = place(baseIn(*attachment), depth + 1);
  rider.isPlacing = false;
  const NetId base = below ? baseIn(*attachment) : NetId::None;
  const Place composed = below ? attaching::compose(*below, localOf(attachmentIn(*attachment))) : own;

  if (rider.left > 0) rider.difference = mix(rider.difference, {}, std::min(1.0, elapsed_ / rider.left));
  rider.left = std::max(0.0, rider.left - elapsed_);
  if (std::exchange(rider.base, base) != base && last != 0) {
    rider.difference = shiftBetween(composed, shifted(shifted(own, rider.shift), rider.difference));
    rider.left = fade_;
  }
  // Nothing slides after a teleport.
  const auto length = [](const Place& each) { return std::hypot(each.at[0], each.at[1], each.at[2]); };
  const Place before = std::exchange(rider.own, own);
  if (rider.left > 0 && length(shiftBetween(before, own)) > std::max(1.0, length(rider.difference))) {
    rider.difference = {};
    rider.left = 0;
  }
  rider.shift = shiftBetween(own, composed);
  if (!below && rider.left == 0) return own;
  const Place shown = shifted(composed, rider.difference);
  pose.write(shown, *view_.overwrite(id, pose.component));
  return shown;
}

}  // namespace matchwood::client_detail
