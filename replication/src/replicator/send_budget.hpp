// How many bytes one client may be sent: a token bucket whose rate falls while the link is congested.
//
// A queue and a longer route both lengthen the round trip. Sending less tells them apart, since it drains
// only the queue.
#pragma once

#include "matchwood/replication/viewer.hpp"

namespace matchwood::replication {

class SendBudget {
 public:
  void setLimit(std::size_t bytesPerSecond);
  /// For a new connection: forgets what the last one showed.
  void restart();

  /// Earns the bytes for the `seconds` since the last snapshot.
  void earn(double seconds, const LinkReport& link);
  void spend(std::size_t bytes);
  /// Spends a datagram's own bytes, and counts it.
  void beginDatagram(std::size_t overhead) {
    ++periodDatagrams_;
    spend(overhead);
  }

  /// The last section may overdraw it; the debt comes out of the next snapshots.
  [[nodiscard]] bool hasBytes() const { return tokens_ > 0; }
  /// Whether it has run out lately, or is too new to tell.
  [[nodiscard]] bool isTight() const { return secondsAtEase_ < 2; }
  [[nodiscard]] double rate() const { return rate_; }

 private:
  void adapt(const LinkReport& link);
  /// The share of this period's datagrams that were lost, worked out from how their average moved.
  [[nodiscard]] double lossInPeriod(double average) const;
  /// For a period with a long round trip: whether that has stayed the same through several cuts.
  bool delayStays(double roundTrip);

  double limit_ = defaultBudget;
  double rate_ = defaultBudget;
  double tokens_ = 0;
  double secondsAtEase_ = 0;
  double periodSeconds_ = 0;  // since the rate was last reviewed
  double periodBytes_ = 0;
  int periodDatagrams_ = 0;

  double rateBeforeCuts_ = defaultBudget;
  double lastLoss_ = 0;
  double routeSeconds_ = 0;    // the round trip of a route that was found to have grown longer
  double plateauSeconds_ = 0;  // the round trip at the first of `cutsOnPlateau_`
  int cutsOnPlateau_ = 0;
  bool cutting_ = false;
};

}  // namespace matchwood::replication
