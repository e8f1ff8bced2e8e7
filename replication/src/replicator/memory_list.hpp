// A list of the memory that some work touches. See `Replicator::listMemory`.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace matchwood::replication {

using MemoryList = std::vector<std::span<const std::byte>>;

}  // namespace matchwood::replication
