// One simulated player: a real client that joins, plays, churns and keeps count.
//
// It sleeps until its next packet is due. Then it polls the client once for each datagram that came
// meanwhile, at the time that it came, and once more for the present.
#pragma once

#include <matchwood/support/prefetch.hpp>

#include "bot_socket.hpp"
#include "meter.hpp"
#include "schedule.hpp"
#include "script.hpp"

namespace matchwood::load {

class Bot {
 public:
  /// Starts to join, timed from `due`. The plan and its group's totals must outlive it.
  Bot(const Plan& plan, const Place& place, std::shared_ptr<Http> http, Totals& totals, transport::Time due);

  /// Does what is due, and says when to call again. Nothing once it is done.
  std::optional<transport::Time> wake(transport::Time now);
  /// Its time is up. It sees a join through first, so that a slow or failing one counts, and takes back a
  /// seat that it dropped, to free it. It must still be woken.
  void retire(transport::Time now);
  /// Leaves at once.
  void abandon();
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

 private:
  enum class Step : std::uint8_t { Joining, Resuming, Playing, Recovering, Away, Leaving };

  void listen();
  void listMemory();
  void catchUp(transport::Time now);
  void pollAt(transport::Time time);
  void join(transport::Time due);
  void joined();
  void ticked(std::uint64_t number, bool sends);
  void followClient();
  void ended();
  void fail(const std::string& cause);
  void churn();
  void depart();
  [[nodiscard]] transport::Time drawEnd(const std::optional<transport::Duration>& mean);
  [[nodiscard]] transport::Duration ticks(double count) const;
  [[nodiscard]] transport::Time nextPoll();

  Footprint footprint_;
  const Group& group_;
  Totals& totals_;
  Place place_;
  std::shared_ptr<BotSocket> socket_;  // null over a WebSocket
  bool watchesStream_;                 // polls a WebSocket often, as that has no arrival times
  Client client_;
  Meter meter_;
  std::unique_ptr<Behavior> behavior_;
  std::optional<Script> script_;
  std::minstd_rand random_;

  Step step_ = Step::Joining;
  bool settled_ = false, retiring_ = false;
  std::string resume_;        // while it is away from a seat that it wants back
  transport::Time now_;       // as the client knows it
  transport::Time stepTime_;  // when a join was due, or when being away or leaving ends
  transport::Time pollDue_, packetDue_, collectDue_, leaveAt_, dropAt_;
  std::uint64_t tick_ = 0, ticksPerPacket_ = 0;
};

}  // namespace matchwood::load
