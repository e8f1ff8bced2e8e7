// For a host that keeps a copy of a scene, or a digest: which parts cannot have changed since it last looked.
//
// It notes `eraOf` as it looks, and later asks each table `mayHaveChanged`. Nothing that a game can observe
// may depend on the answers, since a read through a writable reference counts too.
#pragma once

#include <matchwood/ecs/detail/directory.hpp>
#include <matchwood/ecs/fwd.hpp>

namespace matchwood::ecs_detail {

struct NumberedTable {
  const TableView& table;
  std::uint16_t number;  ///< Small. It is that table's until an image is restored.
};

[[nodiscard]] Era eraOf(const World& world);
/// The entity must be alive.
[[nodiscard]] NumberedTable tableHolding(const World& world, Entity entity);
/// Rises with each `setParent`.
[[nodiscard]] std::uint64_t relinksOf(const World& world);

}  // namespace matchwood::ecs_detail
