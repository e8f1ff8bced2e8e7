// A side table by entity index. It is not installed, and links nothing: any library may include it.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "matchwood/support/trim.hpp"

namespace matchwood {

/// Every item is `T{}` until it is written. Items are kept in short runs, so that the few survivors of a
/// large population do not hold room for all the indices below theirs.
template <class T>
class SparseArray {
 public:
  /// Null where nothing has been written near it.
  [[nodiscard]] T* find(std::size_t index) const {
    const std::size_t run = index / runLength;
    return run < runs_.size() && runs_[run] ? &(*runs_[run])[index % runLength] : nullptr;
  }
  [[nodiscard]] T valueAt(std::size_t index) const {
    const T* item = find(index);
    return item ? *item : T{};
  }
  /// Makes room if need be. The reference lasts until `trim`.
  T& operator[](std::size_t index) {
    T* item = find(index);
    return item ? *item : add(index);
  }

  /// Frees the runs in which every item is `T{}` again, if that is most of them.
  void trim() {
    const auto isBlank = [](const std::unique_ptr<Run>& run) {
      return run && std::ranges::all_of(*run, [](const T& item) { return item == T{}; });
    };
    const std::size_t blank = std::ranges::count_if(runs_, isBlank);
    if (!isOversized(held_, held_ - blank, sizeof(Run))) return;
    for (std::unique_ptr<Run>& run : runs_) {
      if (isBlank(run)) run.reset();
    }
    held_ -= blank;
    while (!runs_.empty() && !runs_.back()) runs_.pop_back();
    trimLists(runs_);
  }

 private:
  static constexpr std::size_t runLength = 32;
  using Run = std::array<T, runLength>;

  [[gnu::noinline]] T& add(std::size_t index) {
    if (index / runLength >= runs_.size()) runs_.resize(index / runLength + 1);
    runs_[index / runLength] = std::make_unique<Run>();
    ++held_;
    return *find(index);
  }

  std::vector<std::unique_ptr<Run>> runs_;
  std::size_t held_ = 0;
};

}  // namespace matchwood
