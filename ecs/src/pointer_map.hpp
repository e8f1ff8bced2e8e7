// A small open-addressed map from an address to a pointer, for a scene's caches. Empty, it owns no memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace matchwood::ecs_detail {

template <class Value>
class PointerMap {
 public:
  [[nodiscard]] Value* find(const void* key) const {
    if (size_ == 0) return nullptr;
    return entries_[position(key)].value;
  }

  /// The key must be new.
  void insert(const void* key, Value* value) {
    if (2 * (size_ + 1) > entries_.size()) grow();
    entries_[position(key)] = {key, value};
    ++size_;
  }

  [[nodiscard]] std::span<const std::byte> memory() const { return std::as_bytes(std::span{entries_}); }

  void clear() { *this = {}; }

 private:
  struct Entry {
    const void* key = nullptr;
    Value* value = nullptr;
  };

  [[nodiscard]] std::uint32_t position(const void* key) const {
    auto at = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(key) >> 4U) & mask_;
    while (entries_[at].key != key && entries_[at].key != nullptr) at = (at + 1) & mask_;
    return at;
  }

  void grow() {
    std::vector<Entry> old(entries_.empty() ? 4 : 2 * entries_.size());
    old.swap(entries_);
    mask_ = static_cast<std::uint32_t>(entries_.size() - 1);
    for (const Entry& entry : old) {
      if (entry.key != nullptr) entries_[position(entry.key)] = entry;
    }
  }

  std::vector<Entry> entries_;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace matchwood::ecs_detail
