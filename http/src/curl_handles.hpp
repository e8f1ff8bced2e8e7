// libcurl's handles, owned, and set up as every call and stream needs them.
#pragma once

#include <curl/curl.h>

#include <matchwood/http/client.hpp>

namespace matchwood::http {

using MultiHandle = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;

/// Throws std::runtime_error.
MultiHandle makeMultiHandle();

/// One transfer. It leaves its multi handle when it is destroyed.
class EasyHandle {
 public:
  EasyHandle(const std::string& url, const TlsFiles& tls);
  ~EasyHandle();
  EasyHandle(const EasyHandle&) = delete;
  EasyHandle& operator=(const EasyHandle&) = delete;

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }
  void startIn(const MultiHandle& multi);
  [[nodiscard]] CURL* get() const { return easy_; }

 private:
  CURL* easy_ = curl_easy_init();
  CURLM* multi_ = nullptr;
};

}  // namespace matchwood::http
