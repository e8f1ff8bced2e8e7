// On Linux a large block is a mapping of its own. It grows by remapping and asks for huge pages, because
// page faults and TLB misses would otherwise be most of the cost of a scene with a million entities.
#include "block.hpp"

#include <cstdlib>
#include <cstring>
#include <new>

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

void* resizeMapping(BlockHeader* old, std::size_t bytes) {
  bytes = (bytes + hugePage - 1) / hugePage * hugePage;
  const bool remap = old != nullptr && old->mapped;
  void* start = remap ? mremap(old, old->bytes, bytes, MREMAP_MAYMOVE)
                      : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc{};
  madvise(start, bytes, MADV_HUGEPAGE);
  if (old != nullptr && !remap) {
    std::memcpy(start, old, old->bytes);
    std::free(old);
  }
  return ::new (start) BlockHeader{bytes, true} + 1;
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
  if (header != nullptr && header->mapped) {
    munmap(header, header->bytes);
    return;
  }
#endif
  std::free(header);
}

}  // namespace matchwood::ecs_detail
