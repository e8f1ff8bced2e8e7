#include "host_http.hpp"

#include <utility>

namespace matchwood::c_api {

class HostHttp::Call final : public HttpCall {
 public:
  explicit Call(HostHttp& http) : http_(http) { http.waiting_ = this; }
  ~Call() override {
    if (http_.waiting_ == this) http_.waiting_ = nullptr;
  }

  std::optional<HttpResponse> poll(transport::Time now) override {
    if (!deadline_) deadline_ = now + http_.options_.timeout;
    if (!response && now >= *deadline_) response = {0, "the host's HTTP gave no response in time"};
    return response;
  }

  std::optional<HttpResponse> response;

 private:
  HostHttp& http_;
  std::optional<transport::Time> deadline_;
};

std::unique_ptr<HttpCall> HostHttp::post(const std::string& url, std::string json) {
  auto call = std::make_unique<Call>(*this);
  post_(++lastRequest_, url, json);
  return call;
}

std::unique_ptr<transport::ByteStream> HostHttp::connect(const std::string& url) {
  return makeCurlHttp(options_)->connect(url);
}

bool HostHttp::respond(std::uint32_t request, HttpResponse response) {
  if (!waiting_ || request != lastRequest_) return false;
  std::exchange(waiting_, nullptr)->response = std::move(response);
  return true;
}

}  // namespace matchwood::c_api
