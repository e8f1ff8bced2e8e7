#include "support/heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace {
std::atomic<std::int64_t> allocationCount, freeCount, bytesInUse;
}  // namespace

std::int64_t heap::allocations() { return allocationCount; }
std::int64_t heap::frees() { return freeCount; }
std::int64_t heap::liveBytes() { return bytesInUse; }

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  void* block = std::malloc(size);
  ++allocationCount;
  bytesInUse += static_cast<std::int64_t>(malloc_usable_size(block));
  return block;
}

void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc{};
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  ++freeCount;
  bytesInUse -= static_cast<std::int64_t>(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

std::int64_t heap::mallocBytes() {
  const struct mallinfo2 now = mallinfo2();
  return static_cast<std::int64_t>(now.uordblks + now.hblkhd);
}
