#include "certificate.hpp"

#include <fmt/format.h>

namespace matchwood::serving {
namespace {

gnutls_datum_t datumOf(const std::string& text) {
  return {reinterpret_cast<unsigned char*>(const_cast<char*>(text.data())),
          static_cast<unsigned>(text.size())};
}

/// GnuTLS would take some chains that stop within a later certificate, and no client would trust those.
bool isCutShort(std::string_view chain) {
  constexpr std::string_view end = "-----END CERTIFICATE-----";
  const std::size_t last = chain.rfind(end);
  return last != std::string_view::npos && chain.find("\n-", last) != std::string_view::npos &&
         chain.find("-----END ", last + end.size()) == std::string_view::npos;
}

}  // namespace

Certificate::Certificate(const HttpOptions& port)
    : files_{fmt::format("{} and {}", port.certificate.string(), port.key.string())},
      renewal_{"the certificate of " + port.name,
               {port.certificate, port.key},
               std::bind_front(&Certificate::take, this)} {}

void Certificate::take(const Renewal::Texts& pems) {
  gnutls_certificate_credentials_t made = nullptr;
  if (gnutls_certificate_allocate_credentials(&made) < 0) throw std::bad_alloc{};
  Credentials credentials{made, gnutls_certificate_free_credentials};
  const gnutls_datum_t chain = datumOf(pems[0]), key = datumOf(pems[1]);
  // This also checks that the key is the certificate's.
  const int result = gnutls_certificate_set_x509_key_mem(made, &chain, &key, GNUTLS_X509_FMT_PEM);
  if (result < 0 || isCutShort(pems[0])) {
    throw std::runtime_error{fmt::format("{} are not a PEM certificate and its unencrypted key: {}", files_,
                                         result < 0 ? gnutls_strerror(result) : "The chain is cut short.")};
  }
  const std::scoped_lock lock{mutex_};
  newest_.swap(credentials);
}

std::shared_ptr<void> Certificate::lendTo(gnutls_session_t session) const {
  const std::scoped_lock lock{mutex_};
  gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, newest_.get());
  return newest_;
}

}  // namespace matchwood::serving
