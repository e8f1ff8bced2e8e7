// Reads a match's replicated components straight from its world, between ticks, and changes nothing.
//
// Finding the tables costs in proportion to their number, and any row is then at hand. So a page of entities
// costs the same in a small match as in a large one.
#pragma once

#include <matchwood/replication/game_types.hpp>

#include "api/excerpts.hpp"

namespace matchwood::serving {

/// `Owner`'s index in every schema.
inline constexpr std::size_t ownerColumn = 0;

/// One component of a table's entities.
struct WorldColumn {
  std::size_t component = 0;  ///< Its index in the game's schema.
  std::size_t stride = 0;
  std::vector<const void*> runs;  ///< One for all rows, or one for each if the ECS keeps them on the heap.

  [[nodiscard]] const void* at(std::size_t row) const {
    return runs.size() == 1 ? static_cast<const char*>(runs.front()) + row * stride : runs[row];
  }
};

/// The entities that have the same components. It is valid until the world changes.
struct WorldTable {
  std::span<const Entity> entities;
  std::vector<WorldColumn> columns;

  /// Null when they lack that component.
  [[nodiscard]] const WorldColumn* find(std::size_t component) const;
};

/// Some rows of one table.
struct WorldRows {
  const WorldTable* table;
  std::vector<std::size_t> rows;
};

/// The tables of replicated entities. Those with an owner come first and the large ones last.
std::vector<WorldTable> tablesOf(World& world, const GameTypes& types);

struct RowPage {
  std::size_t total = 0;  ///< In all pages.
  std::vector<WorldRows> parts;
};

/// At most `limit` rows, after skipping `offset`. With `keep`, only the entities that pass it count, and it
/// is asked about them all.
RowPage pageOf(const std::vector<WorldTable>& tables, std::size_t offset, std::size_t limit,
               const std::function<bool(Entity)>& keep = {});

/// A component's value, or as much of it as there was room for. It outlives the world.
struct CopiedValue : Excerpt {
  std::size_t component = 0;
};

/// In a copied value, an ECS handle is the entity's index plus this, which is above every `NetId`.
inline constexpr Word copiedHandleBase = 0xf8000000;

/// Copies the values of one page. Its allowances are those of `Excerpter`.
class PageCopier final : EntityRefs {
 public:
  PageCopier(World& world, const GameTypes& types, std::size_t inAll, std::size_t perField)
      : world_{world}, types_{types}, excerpter_{inAll, perField, this} {}
  PageCopier(const PageCopier&) = delete;
  PageCopier& operator=(const PageCopier&) = delete;

  std::vector<CopiedValue> row(const WorldTable& table, std::size_t row);
  /// The match-wide state that is bound.
  std::vector<CopiedValue> state();

 private:
  CopiedValue copy(std::size_t component, const void* value);

  // The replicator's own would give out ids, and so change what the match does next.
  NetId idOf(const void* handle) override;
  void handleOf(NetId /*id*/, void* handle) const override { *static_cast<Entity*>(handle) = {}; }
  [[nodiscard]] bool knows(NetId /*id*/) const override { return false; }

  World& world_;
  const GameTypes& types_;
  Excerpter excerpter_;
};

}  // namespace matchwood::serving
