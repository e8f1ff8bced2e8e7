// The seeds that follow from a scene's own. Recordings depend on them, so they are part of that format.
#pragma once

#include <map>
#include <string>

#include <matchwood/ecs/random.hpp>

namespace matchwood::ecs_detail {

/// UIDs have a stream of their own, so that asking for one does not change a match's luck.
Seed seedOfUids(const Seed& scene);

/// Gives no two children of a scene the same seed: a round that is made again must not deal the same cards.
/// Uses are counted by name, so that a child's seed does not depend on its siblings.
class ChildSeeds {
 public:
  ChildSeeds() = default;
  ChildSeeds(std::map<std::string, std::uint64_t> uses, std::uint64_t era)
      : uses_{std::move(uses)}, era_{era} {}

  Seed next(const Seed& parent, const std::string& name, std::size_t siblings);
  [[nodiscard]] const std::map<std::string, std::uint64_t>& uses() const { return uses_; }
  [[nodiscard]] std::uint64_t era() const { return era_; }

 private:
  std::map<std::string, std::uint64_t> uses_;
  std::uint64_t era_ = 0;  // rises when `uses_` is forgotten, which bounds it
};

}  // namespace matchwood::ecs_detail
