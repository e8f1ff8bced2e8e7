// Connections whose seat is gone, each kept until its client has been told why.
#pragma once

#include "host/context.hpp"
#include "session/link.hpp"

namespace matchwood::hosting {

class ClosingLinks {
 public:
  explicit ClosingLinks(HostContext& context) : context_(context) {}

  /// `link` may be null.
  void add(std::unique_ptr<Link> link, const control::Ended& notice);
  /// Each tick.
  void update();
  /// From now on a silent client is waited for only briefly.
  void hurry();
  [[nodiscard]] bool empty() const { return links_.empty(); }

 private:
  HostContext& context_;
  std::vector<std::pair<std::unique_ptr<Link>, Instant>> links_;  // each with the time of its notice
  transport::Duration patience_ = std::chrono::seconds{3};
};

}  // namespace matchwood::hosting
