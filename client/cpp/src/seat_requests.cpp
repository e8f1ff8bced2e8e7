#include "seat_requests.hpp"

#include <algorithm>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::client_detail {
namespace {

/// Together about as long as a dropped seat lasts by default.
constexpr std::chrono::seconds leaveRetryDelay{1};
constexpr int maxLeaveFailures = 30;

std::string newClaim() { return transport::toBase64(transport::randomBytes<18>(), transport::Base64::Url); }

/// Whether the server has surely read the request, and would say the same again.
bool isFinal(const HttpResponse& response) {
  return response.status >= 200 && response.status < 500 && response.status != 408 && response.status != 429;
}

}  // namespace

class SeatRequests::JoinCall final : public HttpCall {
 public:
  JoinCall(SeatRequests& owner, JoinOptions request) : owner_(owner), request_(std::move(request)) {
    startIfReady();
  }

  std::optional<HttpResponse> poll(Instant now) override {
    startIfReady();
    std::optional<HttpResponse> response = call_ ? call_->poll(now) : std::nullopt;
    if (!response) return response;
    owner_.joinUnderWay_ = false;
    if (const Outcome<JoinReply> reply = parseJoinReply(response->status, response->body)) {
      owner_.current_.matchId = reply->matchId;
      owner_.confirm(request_.leaves);
    } else if (response->status != 0 && reply.error().code != ErrorCode::Unavailable) {
      owner_.current_ = {};
    }
    return response;
  }

 private:
  void startIfReady() {
    if (call_ || owner_.connector_.isClosing()) return;
    request_.claim = newClaim();
    request_.leaves = owner_.nextLeaves(owner_.connector_.url());
    call_ = owner_.connector_.post(request_);
    owner_.current_ = {request_.claim};
  }

  SeatRequests& owner_;
  JoinOptions request_;
  std::unique_ptr<HttpCall> call_;
};

std::unique_ptr<HttpCall> SeatRequests::join(JoinOptions request) {
  std::string secret = request.resume;
  auto call = std::make_unique<JoinCall>(*this, std::move(request));
  reclaimedWith_ = std::move(secret);
  joinUnderWay_ = true;
  return call;
}

std::unique_ptr<HttpCall> SeatRequests::resume(std::string secret) {
  return connector_.post({.resume = std::move(secret), .claim = current_.claim});
}

void SeatRequests::giveUp() {
  if (!current_.claim.empty() && connector_.canPost()) unconfirmed_.push_back({current_, connector_.url()});
  forget();
}

void SeatRequests::forget() {
  current_ = {};
  reclaimedWith_.clear();
  joinUnderWay_ = false;
}

void SeatRequests::poll(Instant now) {
  if (!leaveCall_) {
    if (unconfirmed_.empty() || joinUnderWay_ || connector_.isClosing() || now < nextTry_) return;
    // So that a server which is gone does not hold up the leaves for another.
    const std::string& url = std::ranges::min_element(unconfirmed_, {}, &Unconfirmed::failures)->url;
    leavesSent_ = nextLeaves(url);
    leavesSentTo_ = url;
    leaveCall_ = connector_.postLeaves(url, leavesSent_);
  }
  if (const std::optional<HttpResponse> response = leaveCall_->poll(now)) leaveAnswered(*response, now);
}

void SeatRequests::finish(Instant now) {
  giveUp();
  nextTry_ = Instant::min();
  try {
    // A moment on, since an `Http` need not work twice at one time.
    poll(now + std::chrono::milliseconds{1});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the seat expires by itself
  }
}

void SeatRequests::leaveAnswered(const HttpResponse& response, Instant now) {
  leaveCall_.reset();
  if (isFinal(response)) return confirm(leavesSent_);
  nextTry_ = now + leaveRetryDelay;
  for (Unconfirmed& each : unconfirmed_) each.failures += each.url == leavesSentTo_ ? 1 : 0;
  std::erase_if(unconfirmed_, [](const Unconfirmed& each) { return each.failures == maxLeaveFailures; });
}

std::vector<JoinClaim> SeatRequests::nextLeaves(const std::string& url) const {
  std::vector<JoinClaim> leaves;
  for (const Unconfirmed& each : unconfirmed_) {
    if (each.url == url) leaves.push_back(each.leave);
  }
  if (leaves.size() > maxLeaves) leaves.erase(leaves.begin() + 1, leaves.end() - (maxLeaves - 1));
  return leaves;
}

void SeatRequests::confirm(const std::vector<JoinClaim>& leaves) {
  std::erase_if(unconfirmed_, [&](const Unconfirmed& each) {
    return std::ranges::find(leaves, each.leave.claim, &JoinClaim::claim) != leaves.end();
  });
}

}  // namespace matchwood::client_detail
