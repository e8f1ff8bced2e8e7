// How many bytes one client may be sent: a token bucket whose rate falls while the link is congested.
#pragma once

#include "matchwood/replication/viewer.hpp"

namespace matchwood::replication {

class SendBudget {
 public:
  void setLimit(std::size_t bytesPerSecond);

  /// Earns the bytes for the `seconds` since the last snapshot.
  void earn(double seconds, const LinkReport& link);
  void spend(std::size_t bytes);

  /// The last section may overdraw it; the debt comes out of the next snapshots.
  [[nodiscard]] bool hasBytes() const { return tokens_ > 0; }
  [[nodiscard]] double rate() const { return rate_; }

 private:
  void adapt(const LinkReport& link);

  double limit_ = defaultBudget;
  double rate_ = defaultBudget;
  double tokens_ = 0;
  double periodSeconds_ = 0;  // since the rate was last reviewed
  double periodBytes_ = 0;
};

}  // namespace matchwood::replication
