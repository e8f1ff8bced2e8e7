#include "e2e/support/http.hpp"

namespace e2e {

Answer Http::call(const std::string& method, const std::string& path, const std::string& body) const {
  return {matchwood::http::fetch({.method = method,
                                  .url = url + path,
                                  .body = body,
                                  .headers = headers,
                                  .tls = {.authority = trustedCertificate},
                                  .timeout = std::chrono::seconds{20},
                                  .maxAnswerBytes = SIZE_MAX,
                                  .nearby = true})};
}

Http Http::with(const std::string& header) const {
  Http copy = *this;
  copy.headers.push_back(header);
  return copy;
}

}  // namespace e2e
