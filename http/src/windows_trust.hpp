// libcurl leaves the check of a server's certificate to Windows' TLS. Wine's, and so Proton's, accepts any.
#pragma once

#include <curl/curl.h>

namespace matchwood::http {

/// Before the transfer sends anything, checks the certificate against the system's roots and the URL's host.
/// A refusal ends it with `CURLE_ABORTED_BY_CALLBACK`.
void requireSystemTrust(CURL* transfer);

}  // namespace matchwood::http
