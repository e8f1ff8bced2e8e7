#include "windows_trust.hpp"

#define SECURITY_WIN32
#include <schannel.h>
#include <security.h>
#include <wincrypt.h>

#include <memory>
#include <string>

namespace matchwood::http {
namespace {

/// Empty if the URL has none.
std::wstring hostOf(const char* url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed{curl_url(), &curl_url_cleanup};
  char* part = nullptr;
  curl_url_set(parsed.get(), CURLUPART_URL, url, 0);
  curl_url_get(parsed.get(), CURLUPART_HOST, &part, 0);
  const std::unique_ptr<char, decltype(&curl_free)> owned{part, &curl_free};
  std::string_view host = part ? part : "";
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return {host.begin(), host.end()};
}

bool isTrusted(CtxtHandle* session, std::wstring host) {
  PCCERT_CONTEXT certificate = nullptr;
  if (host.empty() ||
      QueryContextAttributes(session, SECPKG_ATTR_REMOTE_CERT_CONTEXT, &certificate) != SEC_E_OK)
    return false;
  char serverUse[] = szOID_PKIX_KP_SERVER_AUTH;
  char* uses = serverUse;
  CERT_CHAIN_PARA wanted{.cbSize = sizeof wanted, .RequestedUsage = {USAGE_MATCH_TYPE_AND, {1, &uses}}};
  SSL_EXTRA_CERT_CHAIN_POLICY_PARA server{};
  server.cbSize = sizeof server;
  server.dwAuthType = AUTHTYPE_SERVER;
  server.pwszServerName = host.data();
  CERT_CHAIN_POLICY_PARA policy{.cbSize = sizeof policy, .pvExtraPolicyPara = &server};
  CERT_CHAIN_POLICY_STATUS verdict{.cbSize = sizeof verdict};

  PCCERT_CHAIN_CONTEXT chain = nullptr;
  const bool trusted = CertGetCertificateChain(nullptr, certificate, nullptr, certificate->hCertStore,
                                               &wanted, 0, nullptr, &chain) &&
                       CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &verdict) &&
                       verdict.dwError == 0;
  if (chain) CertFreeCertificateChain(chain);
  CertFreeCertificateContext(certificate);
  return trusted;
}

int checkPeer(void* transfer, char* /*peer*/, char* /*local*/, int /*peerPort*/, int /*localPort*/) noexcept {
  const char* scheme = nullptr;
  const char* url = nullptr;
  curl_tlssessioninfo* tls = nullptr;
  curl_easy_getinfo(transfer, CURLINFO_SCHEME, &scheme);
  curl_easy_getinfo(transfer, CURLINFO_EFFECTIVE_URL, &url);
  curl_easy_getinfo(transfer, CURLINFO_TLS_SSL_PTR, &tls);
  if (curl_strequal(scheme, "http") || tls->backend != CURLSSLBACKEND_SCHANNEL) return CURL_PREREQFUNC_OK;
  const bool trusted = tls->internals && isTrusted(static_cast<CtxtHandle*>(tls->internals), hostOf(url));
  return trusted ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

}  // namespace

void requireSystemTrust(CURL* transfer) {
  curl_easy_setopt(transfer, CURLOPT_PREREQFUNCTION, &checkPeer);
  curl_easy_setopt(transfer, CURLOPT_PREREQDATA, transfer);
}

}  // namespace matchwood::http
