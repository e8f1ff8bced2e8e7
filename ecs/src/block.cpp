// On Linux a large block is a mapping of its own. It grows by remapping and asks for huge pages, because
// page faults and TLB misses would otherwise be most of the cost of a scene with a million entities.
#include "block.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace matchwood::ecs_detail {
namespace {

struct alignas(std::max_align_t) BlockHeader {
  std::size_t bytes;  // with this header
  bool mapped;
};

BlockHeader* headerOf(void* block) {
  return block != nullptr ? static_cast<BlockHeader*>(block) - 1 : nullptr;
}

#ifdef __linux__
constexpr std::size_t hugePage = std::size_t{2} << 20U;

struct Mapping {
  void* start = nullptr;
  std::size_t bytes = 0;
};

/// The last few freed mappings, kept as malloc would keep them: in a virtual machine a fresh page costs
/// several times what filling it does. The kernel takes their pages back when it needs them.
class SpareMappings {
 public:
  /// The largest, or none.
  Mapping take() {
    const std::lock_guard lock{mutex_};
    return std::exchange(*std::ranges::max_element(spare_, {}, &Mapping::bytes), {});
  }

  void give(Mapping mapping) noexcept {
    if (mapping.bytes <= largest && madvise(mapping.start, mapping.bytes, MADV_FREE) == 0) {
      const std::lock_guard lock{mutex_};
      std::swap(mapping, *std::ranges::min_element(spare_, {}, &Mapping::bytes));
    }
    if (mapping.bytes != 0) munmap(mapping.start, mapping.bytes);
  }

 private:
  static constexpr std::size_t largest = 8 * hugePage;
  std::mutex mutex_;
  std::array<Mapping, 8> spare_{};
};

constinit SpareMappings spareMappings;

/// If it throws, the mapping is as it was.
Mapping grown(Mapping mapping, std::size_t bytes) {
  if (bytes <= mapping.bytes) return mapping;
  bytes = (bytes + hugePage - 1) / hugePage * hugePage;
  void* start = mapping.bytes != 0
                    ? mremap(mapping.start, mapping.bytes, bytes, MREMAP_MAYMOVE)
                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc{};
  madvise(start, bytes, MADV_HUGEPAGE);
  return {start, bytes};
}

void* resizeMapping(BlockHeader* old, std::size_t bytes) {
  const bool mapped = old != nullptr && old->mapped;
  Mapping mapping = mapped ? Mapping{old, old->bytes} : spareMappings.take();
  try {
    mapping = grown(mapping, bytes);
  } catch (...) {
    if (!mapped && mapping.bytes != 0) spareMappings.give(mapping);
    throw;
  }
  if (old != nullptr && !mapped) {
    std::memcpy(mapping.start, old, old->bytes);
    std::free(old);
  }
  return ::new (mapping.start) BlockHeader{mapping.bytes, true} + 1;
}
#endif

}  // namespace

void* resizeBlock(void* block, std::size_t bytes) {
  bytes += sizeof(BlockHeader);
#ifdef __linux__
  if (bytes >= hugePage) return resizeMapping(headerOf(block), bytes);
#endif
  void* start = std::realloc(headerOf(block), bytes);
  if (start == nullptr) throw std::bad_alloc{};
  return ::new (start) BlockHeader{bytes, false} + 1;
}

void freeBlock(void* block) noexcept {
  BlockHeader* header = headerOf(block);
#ifdef __linux__
  if (header != nullptr && header->mapped) return spareMappings.give({header, header->bytes});
#endif
  std::free(header);
}

}  // namespace matchwood::ecs_detail
