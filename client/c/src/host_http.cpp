#include "host_http.hpp"

#include <utility>

namespace matchwood::c_api {

class HostHttp::Call final : public HttpCall {
 public:
  Call(HostHttp& http, std::uint32_t request) : http_(http), request_(request) {
    http.waiting_[request] = this;
  }
  ~Call() override { http_.waiting_.erase(request_); }

  std::optional<HttpResponse> poll(transport::Time now) override {
    if (!deadline_) deadline_ = now + http_.options_.timeout;
    if (!response && now >= *deadline_) response = {0, "the host's HTTP gave no response in time"};
    return response;
  }

  std::optional<HttpResponse> response;

 private:
  HostHttp& http_;
  std::uint32_t request_;
  std::optional<transport::Time> deadline_;
};

std::unique_ptr<HttpCall> HostHttp::post(const std::string& url, std::string json) {
  auto call = std::make_unique<Call>(*this, ++lastRequest_);
  post_(lastRequest_, url, json);
  return call;
}

std::unique_ptr<transport::ByteStream> HostHttp::connect(const std::string& url) {
  return makeCurlHttp(options_)->connect(url);
}

bool HostHttp::respond(std::uint32_t request, HttpResponse response) {
  const auto waiting = waiting_.extract(request);
  if (!waiting) return false;
  waiting.mapped()->response = std::move(response);
  return true;
}

}  // namespace matchwood::c_api
