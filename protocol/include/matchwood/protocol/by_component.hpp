// Something for each component that is in use, since a game may declare thousands and use a few.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace matchwood {

template <class T>
class ByComponent {
 public:
  /// Made by `make()` on first need, which ends the references to the others.
  template <class Make>
  T& get(std::uint32_t component, Make&& make) {
    const auto found = std::ranges::lower_bound(all_, component, {}, &Entry::first);
    return (found != all_.end() && found->first == component ? found : all_.emplace(found, component, make()))
        ->second;
  }
  T& operator[](std::uint32_t component) {
    return get(component, [] { return T{}; });
  }

  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }

 private:
  using Entry = std::pair<std::uint32_t, T>;
  std::vector<Entry> all_;
};

}  // namespace matchwood
