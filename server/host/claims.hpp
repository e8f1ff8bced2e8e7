// Which seats each join has got. A client names its join by a random secret, its claim, so that it can give
// up the seat without having heard the answer, and nobody else can.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "session/secrets.hpp"

namespace matchwood::hosting {

/// It must outlive its entries.
class Claims {
 public:
  /// Lists a seat under a claim for as long as it lasts. It points to the claim's digest.
  using Entry = std::shared_ptr<const std::string>;

  [[nodiscard]] Entry add(const std::string& claim, std::uint64_t seat) {
    return addDigest(digestOfSecret(claim), seat);
  }
  [[nodiscard]] Entry addDigest(const std::string& digest, std::uint64_t seat) {
    const auto place = seats_.emplace(digest, seat);
    return {&place->first, [this, place](const std::string* /*inTheMap*/) { seats_.erase(place); }};
  }

  /// Their handles. A seat may be listed twice, or have just been released.
  [[nodiscard]] std::vector<std::uint64_t> seatsOf(const std::string& claim) const {
    std::vector<std::uint64_t> handles;
    for (auto [entry, last] = seats_.equal_range(digestOfSecret(claim)); entry != last; ++entry)
      handles.push_back(entry->second);
    return handles;
  }

 private:
  std::multimap<std::string, std::uint64_t> seats_;
};

inline bool isClaim(const Claims::Entry& entry, const std::string& claim) {
  return entry && *entry == digestOfSecret(claim);
}

}  // namespace matchwood::hosting
