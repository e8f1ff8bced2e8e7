#include "curl_handles.hpp"

namespace matchwood::http {
namespace {

/// A bare connection. It has a multi handle of its own, so that it takes no turn from the requests.
class CurlStream final : public transport::ByteStream {
 public:
  CurlStream(const std::string& url, const TlsFiles& tls) : easy_{url, tls} {
    easy_.set(CURLOPT_CONNECT_ONLY, 1L);
    easy_.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    easy_.set(CURLOPT_HTTPPROXYTUNNEL, 1L);
    easy_.startIn(multi_);
  }

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    return move(curl_easy_recv, into);
  }
  std::optional<std::size_t> write(transport::Bytes bytes) override { return move(curl_easy_send, bytes); }

 private:
  template <class Move, class Span>
  std::optional<std::size_t> move(Move call, Span bytes) {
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

  MultiHandle multi_ = makeMultiHandle();
  EasyHandle easy_;
  CURLcode connected_ = CURLE_AGAIN;
};

}  // namespace

std::unique_ptr<transport::ByteStream> openStream(const std::string& url, const TlsFiles& tls) {
  return std::make_unique<CurlStream>(url, tls);
}

}  // namespace matchwood::http
