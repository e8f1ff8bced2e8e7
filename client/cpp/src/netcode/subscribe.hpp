// A client's callbacks cannot be removed, so those of an add-on hold it weakly.
#pragma once

#include <functional>
#include <memory>

namespace matchwood::client_detail {

/// A callback that calls `member` for as long as `owner` lives.
template <class Owner, class Member>
auto whileAlive(const std::shared_ptr<Owner>& owner, Member member) {
  return [weak = std::weak_ptr{owner}, member](const auto&... arguments) {
    if (const std::shared_ptr<Owner> alive = weak.lock()) std::invoke(member, *alive, arguments...);
  };
}

}  // namespace matchwood::client_detail
