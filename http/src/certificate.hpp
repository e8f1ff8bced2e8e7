// A port's TLS certificate and key, which follow their files.
#pragma once

#include <gnutls/gnutls.h>

#include <matchwood/http/renewal.hpp>
#include <matchwood/http/server.hpp>
#include <mutex>

namespace matchwood::serving {

class Certificate {
 public:
  /// Throws std::runtime_error with one line for the operator.
  explicit Certificate(const HttpOptions& port);

  /// From any thread. Gives the newest to a session before its handshake. The session must keep the result.
  [[nodiscard]] std::shared_ptr<void> lendTo(gnutls_session_t session) const;

 private:
  using Credentials = std::shared_ptr<gnutls_certificate_credentials_st>;

  void take(const Renewal::Texts& pems);

  std::string files_;  // for messages
  mutable std::mutex mutex_;
  Credentials newest_;
  Renewal renewal_;
};

}  // namespace matchwood::serving
