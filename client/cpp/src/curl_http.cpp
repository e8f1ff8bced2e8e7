// The client's `Http`, on Matchwood's own HTTP client.
#include <matchwood/http/client.hpp>
#include <mutex>

#include "matchwood/client/io.hpp"

namespace matchwood {
namespace {

/// Every waiting call polls, and one turn of the client serves them all.
constexpr std::chrono::milliseconds pumpInterval{1};

class CurlHttp final : public Http, public std::enable_shared_from_this<CurlHttp> {
 public:
  explicit CurlHttp(const CurlOptions& options)
      : pattern_{.method = "POST", .tls = {.authority = options.caFile}, .timeout = options.timeout},
        client_{options.maxConnections} {
    if (!options.bearerToken.empty()) pattern_.headers = {"Authorization: Bearer " + options.bearerToken};
  }

  std::unique_ptr<HttpCall> post(const std::string& url, std::string json) override {
    http::Call call = pattern_;
    call.url = url;
    call.body = std::move(json);
    return std::make_unique<Post>(shared_from_this(), std::move(call));
  }

  std::unique_ptr<transport::ByteStream> connect(const std::string& url) override {
    return http::openStream(url, pattern_.tls);
  }

 private:
  class Post final : public HttpCall {
   public:
    Post(std::shared_ptr<CurlHttp> owner, http::Call call) : owner_{std::move(owner)} {
      const std::scoped_lock lock{owner_->mutex_};
      id_ = owner_->client_.start(std::move(call), [this](http::CallResult result) {
        response_ = {static_cast<int>(result.status), std::move(result.body)};
      });
    }

    ~Post() override {
      const std::scoped_lock lock{owner_->mutex_};
      owner_->client_.cancel(id_);
    }

    std::optional<HttpResponse> poll(transport::Time now) override {
      const std::scoped_lock lock{owner_->mutex_};
      if (!response_) owner_->pump(now);
      return response_;
    }

   private:
    std::shared_ptr<CurlHttp> owner_;
    http::Client::CallId id_{};
    std::optional<HttpResponse> response_;
  };

  void pump(transport::Time now) {
    if (std::chrono::abs(now - lastPump_) < pumpInterval) return;
    lastPump_ = now;
    client_.advance();
  }

  http::Call pattern_;
  std::mutex mutex_;
  transport::Time lastPump_;
  http::Client client_;
};

}  // namespace

std::shared_ptr<Http> makeCurlHttp(const CurlOptions& options) { return std::make_shared<CurlHttp>(options); }

}  // namespace matchwood
