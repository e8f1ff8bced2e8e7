// HTTP that the host performs. A WebSocket's stream is still libcurl's.
#pragma once

#include <functional>
#include <map>

#include "matchwood/client/io.hpp"

namespace matchwood::c_api {

/// For one client. It must outlive its calls.
class HostHttp final : public Http {
 public:
  using Post = std::function<void(std::uint32_t request, const std::string& url, const std::string& json)>;

  HostHttp(Post post, CurlOptions options) : post_(std::move(post)), options_(std::move(options)) {}

  std::unique_ptr<HttpCall> post(const std::string& url, std::string json) override;
  std::unique_ptr<transport::ByteStream> connect(const std::string& url) override;
  /// False if nothing waits for that request.
  bool respond(std::uint32_t request, HttpResponse response);

 private:
  class Call;

  Post post_;
  CurlOptions options_;
  std::uint32_t lastRequest_ = 0;
  std::map<std::uint32_t, Call*> waiting_;
};

}  // namespace matchwood::c_api
