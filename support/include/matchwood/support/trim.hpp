// Giving memory back after a peak. It is not installed, and links nothing: any library may include it.
//
// Containers keep their room from tick to tick, so that a steady match allocates nothing. Every few seconds
// their owners trim them, so that a match costs what it holds now.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace matchwood {

inline constexpr double secondsBetweenTrims = 8;

/// Less is not worth giving back, and keeping it spares small matches any allocation.
inline constexpr std::size_t untrimmedBytes = 8192;

/// Whether room for `capacity` items is far more than `size` of them need.
constexpr bool isOversized(std::size_t capacity, std::size_t size, std::size_t itemBytes) {
  return capacity > 4 * size && capacity * itemBytes > untrimmedBytes;
}

template <class... Items>
void trimLists(std::vector<Items>&... lists) {
  ((isOversized(lists.capacity(), lists.size(), sizeof(std::array<Items, 1>)) ? lists.shrink_to_fit()
                                                                              : void()),
   ...);
}

/// A hash table never gives up buckets by itself.
template <class Map>
void trimBuckets(Map& map) {
  if (isOversized(map.bucket_count(), map.size(), sizeof(void*))) map.rehash(0);
}

}  // namespace matchwood
