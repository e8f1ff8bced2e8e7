#include "seeds.hpp"

namespace matchwood::ecs_detail {

Seed seedOfUids(const Seed& scene) {
  if (scene.kind() != Seed::Kind::SplitMix) return scene.derive("(uids)");
  return {scene.kind(), {Random{Seed{scene.kind(), {~scene.number()}}}()}};
}

Seed ChildSeeds::next(const Seed& parent, const std::string& name, std::size_t siblings) {
  if (parent.kind() == Seed::Kind::SplitMix) return parent.derive(name);
  constexpr std::size_t namesOfTheGone = 64;
  if (uses_.size() > 2 * siblings + namesOfTheGone) {
    uses_.clear();
    ++era_;
  }
  return parent.derive("(scene) " + std::to_string(era_) + ' ' + std::to_string(uses_[name]++) + ' ' + name);
}

}  // namespace matchwood::ecs_detail
