#include "bot.hpp"

#include <cmath>

namespace matchwood::load {
namespace {

/// Spreads the share evenly over the bots, starting with the first.
bool verifies(std::size_t index, double share) {
  return std::ceil(static_cast<double>(index + 1) * share) > std::ceil(static_cast<double>(index) * share);
}

std::uint64_t seedOf(const Plan& plan, std::size_t index) { return (plan.seed << 32U) + index; }

}  // namespace

Bot::Bot(const Plan& plan, std::size_t index, std::shared_ptr<Http> http, transport::Time now)
    : plan_{plan},
      client_{{.url = plan.url,
               .http = std::move(http),
               .link = plan.link,
               .linkSeed = seedOf(plan, index),
               .transport = plan.join.transport,
               .decode = verifies(index, plan.verify)}},
      walk_{seedOf(plan, index)},
      started_{now},
      lastPoll_{now} {
  client_.onTick([this](std::uint64_t /*number*/, bool sends) {
    if (Record* input = client_.inputRecord(); input != nullptr && sends) walk_.step(*input);
  });
  if (plan.onClient) plan.onClient(client_, index);
  JoinOptions join = plan.join;
  if (join.name.empty()) join.name = "bot " + std::to_string(index + 1);
  client_.join(join);
}

void Bot::poll(transport::Time now) {
  if (playing()) inMatch_ += now - lastPoll_;
  lastPoll_ = now;
  client_.poll(now);
  if (playing() && !joinTime_) joinTime_ = now - started_;
  if (client_.state() != ClientState::Ended || ending_) return;
  if (client_.ending().reason == EndReason::Finished) {
    client_.join(plan_.join);
  } else {
    ending_ = client_.ending();
  }
}

void Bot::leave() { client_.leave(); }

void Bot::addTo(Totals& totals) const {
  const ClientStats stats = client_.stats();
  const ReplicaStats& replica = client_.replica().stats();
  totals.joined += joinTime_ ? 1 : 0;
  totals.failed += ending_ && !joinTime_ ? 1 : 0;
  totals.dropped += joinTime_ && (ending_ || client_.state() == ClientState::Resuming) ? 1 : 0;
  totals.playing += playing() ? 1 : 0;
  totals.seeing += client_.replica().entities().empty() ? 0 : 1;
  totals.entities += client_.replica().entities().size();
  totals.resumes += stats.resumes;
  totals.snapshots += stats.snapshots;
  totals.verified += replica.verified;
  totals.desyncs += replica.desyncs + replica.malformed;
  totals.bytesDown += stats.traffic.bytesReceived;
  totals.bytesUp += stats.traffic.bytesSent;
  totals.clientSeconds += std::chrono::duration<double>{inMatch_}.count();
}

void Bot::addCauseTo(Report& report) const {
  if (client_.state() == ClientState::Resuming)
    ++report.disconnects["the connection was lost, and has not resumed"];
  if (!ending_) return;
  std::string cause{ending_->error ? name(ending_->error->code) : name(ending_->reason)};
  const std::string& message = ending_->error ? ending_->error->message : ending_->message;
  if (!message.empty()) cause += ": " + message;
  ++(joinTime_ ? report.disconnects : report.joinFailures)[cause];
}

}  // namespace matchwood::load
