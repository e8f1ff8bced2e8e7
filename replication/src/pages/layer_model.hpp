// What the coder knows and learns across all of one layer's components.
#pragma once

#include "pages/page_coding.hpp"
#include "pages/residuals.hpp"

namespace matchwood::replication {

struct LayerModel {
  /// Entities with the same components tend to move alike. Beyond this many such sets, they share the last.
  static constexpr std::size_t mostKinds = 3;

  LayerModel(const Baselines& from, std::uint32_t snapshotTick, Slots kept, Slots sameInBoth)
      : baselines(from),
        tick(snapshotTick),
        age(std::clamp<std::uint32_t>(from.ages.newer, 1, 65'535)),
        gap(std::clamp<std::uint32_t>(from.ages.older, 1, 65'535)),
        reach(std::min<std::int64_t>(256 * age / gap, 256 * maxReach)),
        tracked(sameInBoth),
        kinds{kept} {
    moving.fill({std::max<unsigned>(2 * bitsFor(reach), 14) - 7});
    std::size_t count = 1;
    for (const Block& block : from.newer->blocks) {
      for (std::size_t index = 0, known = count; index < known && count < mostKinds; ++index) {
        const Slots with = kinds[index] & block.slots;
        if (with == 0 || with == kinds[index]) continue;
        kinds[index] &= ~with;
        kinds[count++] = with;
      }
    }
  }

  const Baselines& baselines;
  std::uint32_t tick, age, gap;
  std::int64_t reach;  ///< `age` over `gap`, in 256ths.
  Slots tracked;       ///< The same entity in both baselines.
  std::array<Slots, mostKinds> kinds;

  /// The last spread of each sort of list.
  Spread onCourse{3}, offCourse{10, true}, still{11, true}, gained{20, true};
  std::array<Spread, mostKinds> moving;
  LearningFlag anyMovingChanged{chance::usual}, anyStillChanged{chance::even};
};

}  // namespace matchwood::replication
