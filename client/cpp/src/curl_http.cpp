#include <curl/curl.h>

#include <array>
#include <mutex>
#include <stdexcept>

#include "matchwood/client/io.hpp"
#include "windows_trust.hpp"

namespace matchwood {
namespace {

constexpr std::size_t maxResponseBytes = std::size_t{1} << 20;
/// Every waiting call polls, and one turn of libcurl serves them all.
constexpr std::chrono::milliseconds pumpInterval{1};

void setTrust(CURL* transfer, const CurlOptions& options) {
  if (!options.caFile.empty()) curl_easy_setopt(transfer, CURLOPT_CAINFO, options.caFile.c_str());
#ifdef _WIN32
  if (options.caFile.empty()) client_detail::requireSystemTrust(transfer);
#endif
}

/// A bare connection. It has a multi handle of its own, so that it takes no turn from the requests.
class CurlStream final : public transport::ByteStream {
 public:
  CurlStream(const std::string& url, const CurlOptions& options) {
    if (!multi_ || !easy_) throw std::runtime_error("libcurl could not start a connection");
    curl_easy_setopt(easy_.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(easy_.get(), CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy_.get(), CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(easy_.get(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    curl_easy_setopt(easy_.get(), CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(easy_.get(), CURLOPT_NOSIGNAL, 1L);
    setTrust(easy_.get(), options);
    curl_multi_add_handle(multi_.get(), easy_.get());
  }
  ~CurlStream() override { curl_multi_remove_handle(multi_.get(), easy_.get()); }

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    return move(curl_easy_recv, into);
  }
  std::optional<std::size_t> write(transport::Bytes bytes) override { return move(curl_easy_send, bytes); }

 private:
  template <class Call, class Span>
  std::optional<std::size_t> move(Call call, Span bytes) {
    if (connected_ == CURLE_AGAIN) {
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) connected_ = done->data.result;
    }
    std::size_t moved = 0;
    const CURLcode result =
        connected_ == CURLE_OK ? call(easy_.get(), bytes.data(), bytes.size(), &moved) : connected_;
    if (result == CURLE_AGAIN) return 0;
    return result == CURLE_OK && moved > 0 ? std::optional{moved} : std::nullopt;
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), &curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
  CURLcode connected_ = CURLE_AGAIN;
};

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

  std::unique_ptr<transport::ByteStream> connect(const std::string& url) override {
    return std::make_unique<CurlStream>(url, options_);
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
      setTrust(easy_.get(), options);
      if (!options.bearerToken.empty()) {
        set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(CURLOPT_XOAUTH2_BEARER, options.bearerToken.c_str());
      }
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
      } else if (result == CURLE_ABORTED_BY_CALLBACK) {
        response_ = {0, "the server's certificate is not trusted for that host"};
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
