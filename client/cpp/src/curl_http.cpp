#include <curl/curl.h>

#include <array>
#include <mutex>
#include <stdexcept>

#include "matchwood/client/io.hpp"

namespace matchwood {
namespace {

constexpr std::size_t maxResponseBytes = std::size_t{1} << 20;
/// Every waiting call polls, and one turn of libcurl serves them all.
constexpr std::chrono::milliseconds pumpInterval{1};

class CurlHttp final : public Http, public std::enable_shared_from_this<CurlHttp> {
 public:
  explicit CurlHttp(CurlOptions options) : options_(std::move(options)) {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started == CURLE_OK) multi_.reset(curl_multi_init());
    if (!multi_) throw std::runtime_error("libcurl could not start");
    headers_.reset(curl_slist_append(nullptr, "Content-Type: application/json"));
    curl_multi_setopt(multi_.get(), CURLMOPT_MAX_TOTAL_CONNECTIONS, options_.maxConnections);
  }

  std::unique_ptr<HttpCall> post(const std::string& url, std::string json) override {
    return std::make_unique<Call>(shared_from_this(), url, std::move(json));
  }

 private:
  class Call final : public HttpCall {
   public:
    Call(std::shared_ptr<CurlHttp> http, const std::string& url, std::string json)
        : http_(std::move(http)), request_(std::move(json)) {
      if (!easy_) throw std::bad_alloc{};
      const CurlOptions& options = http_->options_;
      set(CURLOPT_URL, url.c_str());
      set(CURLOPT_PROTOCOLS_STR, "http,https");
      set(CURLOPT_POSTFIELDS, request_.c_str());
      set(CURLOPT_HTTPHEADER, http_->headers_.get());
      set(CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeout.count()));
      set(CURLOPT_NOSIGNAL, 1L);
      set(CURLOPT_ERRORBUFFER, error_.data());
      set(CURLOPT_WRITEFUNCTION, &Call::append);
      set(CURLOPT_WRITEDATA, this);
      set(CURLOPT_PRIVATE, this);
      if (!options.caFile.empty()) set(CURLOPT_CAINFO, options.caFile.c_str());
      const std::scoped_lock lock{http_->mutex_};
      curl_multi_add_handle(http_->multi_.get(), easy_.get());
    }

    ~Call() override {
      const std::scoped_lock lock{http_->mutex_};
      curl_multi_remove_handle(http_->multi_.get(), easy_.get());
    }

    std::optional<HttpResponse> poll(transport::Time now) override {
      const std::scoped_lock lock{http_->mutex_};
      if (!response_) http_->pump(now);
      return response_;
    }

    void finish(CURLcode result) {
      long status = 0;
      curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
      if (result == CURLE_OK) {
        response_ = {static_cast<int>(status), std::move(body_)};
      } else {
        response_ = {0, error_[0] != 0 ? error_.data() : curl_easy_strerror(result)};
      }
    }

   private:
    template <class Value>
    void set(CURLoption option, Value value) {
      curl_easy_setopt(easy_.get(), option, value);
    }

    static std::size_t append(char* bytes, std::size_t /*one*/, std::size_t size, void* call) {
      std::string& body = static_cast<Call*>(call)->body_;
      if (body.size() + size > maxResponseBytes) return 0;
      body.append(bytes, size);
      return size;
    }

    std::shared_ptr<CurlHttp> http_;
    std::string request_, body_;
    std::array<char, CURL_ERROR_SIZE> error_{};
    std::optional<HttpResponse> response_;
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
  };

  void pump(transport::Time now) {
    if (std::chrono::abs(now - lastPump_) < pumpInterval) return;
    lastPump_ = now;
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) {
      void* call = nullptr;
      curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &call);
      static_cast<Call*>(call)->finish(done->data.result);
    }
  }

  CurlOptions options_;
  std::mutex mutex_;
  transport::Time lastPump_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, &curl_slist_free_all};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, &curl_multi_cleanup};
};

}  // namespace

std::shared_ptr<Http> makeCurlHttp(const CurlOptions& options) { return std::make_shared<CurlHttp>(options); }

}  // namespace matchwood
