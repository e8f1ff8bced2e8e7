#include "curl_handles.hpp"

#include <stdexcept>

#include "windows_trust.hpp"

namespace matchwood::http {

MultiHandle makeMultiHandle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  MultiHandle multi{started == CURLE_OK ? curl_multi_init() : nullptr, &curl_multi_cleanup};
  if (!multi) throw std::runtime_error{"libcurl could not start"};
  return multi;
}

EasyHandle::EasyHandle(const std::string& url, const TlsFiles& tls) {
  if (easy_ == nullptr) throw std::runtime_error{"libcurl could not start a connection"};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_NOSIGNAL, 1L);
  // Or a transfer that ends during its name's look-up waits for that. The look-up's thread cleans up alone.
  set(CURLOPT_QUICK_EXIT, 1L);
  if (!tls.authority.empty()) {
    set(CURLOPT_CAINFO, tls.authority.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    set(CURLOPT_CA_CACHE_TIMEOUT, 0L);  // or a renewed file would go unread for a day
  }
  if (!tls.certificate.empty()) {
    set(CURLOPT_SSLCERT, tls.certificate.c_str());
    set(CURLOPT_SSLKEY, tls.key.c_str());
  }
#ifdef _WIN32
  if (tls.authority.empty()) requireSystemTrust(easy_);
#endif
}

EasyHandle::~EasyHandle() {
  if (multi_ != nullptr) curl_multi_remove_handle(multi_, easy_);
  curl_easy_cleanup(easy_);
}

void EasyHandle::startIn(const MultiHandle& multi) {
  multi_ = multi.get();
  curl_multi_add_handle(multi_, easy_);
}

}  // namespace matchwood::http
