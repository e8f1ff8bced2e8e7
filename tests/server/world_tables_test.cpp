#include "api/world_tables.hpp"

#include <gtest/gtest.h>

namespace matchwood::serving {
namespace {

struct Rank {
  int value = 0;
};

/// Its copy may throw and it has no move, so the ECS keeps each on the heap.
struct Heavy {
  explicit Heavy(int initial = 0) : value{initial} {}
  Heavy(const Heavy& other) noexcept(false) : value{other.value} {}  // NOLINT(modernize-use-equals-default)
  Heavy& operator=(const Heavy&) = default;
  int value;
};

struct Marked {};

struct Chasing {
  Entity target;
};

struct WorldTables : testing::Test {
  WorldTables() {
    types.replicate<Rank>("rank", {field("value", &Rank::value).range(0, 1000)});
    types.replicate<Heavy>("heavy", {field("value", &Heavy::value).range(0, 1000)});
    types.replicate<Marked>("marked");
    types.replicate<Chasing>("chasing", {field("target", &Chasing::target)});
    types.predict<Rank>();
  }

  /// Each entity as its components' names and first words.
  std::vector<std::string> page(std::size_t offset, std::size_t limit) {
    const std::vector<WorldTable> tables = tablesOf(world, types);
    std::vector<std::string> lines;
    for (const auto& [table, rows] : pageOf(tables, offset, limit).parts) {
      for (const std::size_t row : rows) {
        std::string& line = lines.emplace_back();
        for (const CopiedValue& value : PageCopier{world, types, 100, 10}.row(*table, row)) {
          line += types.components()[value.component].name();
          line += value.value.words.empty() ? " " : std::to_string(value.value.words.front()).append(" ");
        }
      }
    }
    return lines;
  }

  using Lines = std::vector<std::string>;
  GameTypes types;
  World world;
};

TEST_F(WorldTables, PageAcrossTablesWithOwnedEntitiesFirstAndCrowdsLast) {
  for (int rank = 0; rank < 300; ++rank) world.spawn(Rank{rank});
  world.spawn(Rank{7}, Marked{});
  world.spawn(Rank{9}, Owner{PlayerId{2}});
  world.spawn(Owner{PlayerId{3}});

  EXPECT_EQ(pageOf(tablesOf(world, types), 0, 1).total, 302U);
  EXPECT_EQ(page(0, 3), (Lines{"owner2 rank9 ", "rank7 marked ", "rank0 "}));
  EXPECT_EQ(page(300, 5), (Lines{"rank298 ", "rank299 "}));
  EXPECT_EQ(page(302, 5), Lines{});
}

TEST_F(WorldTables, ReadComponentsThatLiveOnTheHeap) {
  for (int rank = 1; rank <= 3; ++rank) world.spawn(Rank{rank}, Heavy{rank * 10});
  world.spawn(Heavy{5});
  world.spawn(Heavy{6});
  EXPECT_EQ(page(1, 9), (Lines{"rank2 heavy20 ", "rank3 heavy30 ", "heavy5 ", "heavy6 "}));
}

TEST_F(WorldTables, GiveAReferenceAsItsTargetsIndexWhileThatLives) {
  world.spawn(Marked{});
  const Entity target = world.spawn(Marked{});
  world.spawn(Chasing{target});
  EXPECT_EQ(page(2, 1), Lines{"chasing" + std::to_string(copiedHandleBase + target.index()) + " "});
  world.despawn(target);
  EXPECT_EQ(page(1, 1), Lines{"chasing0 "});
}

}  // namespace
}  // namespace matchwood::serving
