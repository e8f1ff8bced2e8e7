// One simulated player: a real client that joins, sends input and keeps count.
#pragma once

#include "input_walk.hpp"
#include "totals.hpp"

namespace matchwood::load {

class Bot {
 public:
  /// Starts to join. The plan must outlive it.
  Bot(const Plan& plan, std::size_t index, std::shared_ptr<Http> http, transport::Time now);

  /// When its match finishes, it joins another.
  void poll(transport::Time now);
  void leave();

  /// Whether its first join has worked or failed.
  [[nodiscard]] bool settled() const { return joinTime_ || ending_; }
  [[nodiscard]] bool playing() const { return client_.state() == ClientState::Playing; }
  /// Whether it has ended for good.
  [[nodiscard]] bool gone() const { return ending_.has_value(); }
  [[nodiscard]] const std::optional<transport::Duration>& joinTime() const { return joinTime_; }
  [[nodiscard]] transport::Duration roundTrip() const { return client_.linkStats().roundTrip; }
  void addTo(Totals& totals) const;
  /// Counts why it failed or was disconnected, if it did.
  void addCauseTo(Report& report) const;

 private:
  const Plan& plan_;
  Client client_;
  InputWalk walk_;
  transport::Time started_;
  transport::Time lastPoll_;
  transport::Duration inMatch_{};
  std::optional<transport::Duration> joinTime_;
  std::optional<Ending> ending_;
};

}  // namespace matchwood::load
