// Memory for arrays of plain data, which can grow without being copied.
#pragma once

#include <cstddef>

namespace matchwood::ecs_detail {

/// Grows a block, or makes one from null. If it throws, the old block is as it was.
void* resizeBlock(void* block, std::size_t bytes);
void freeBlock(void* block) noexcept;

}  // namespace matchwood::ecs_detail
