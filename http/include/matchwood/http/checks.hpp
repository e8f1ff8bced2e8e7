// What handlers ask of a request. Each throws the HttpError that refuses it.
#pragma once

#include <matchwood/http/server.hpp>

namespace matchwood::serving {

/// Throws a 403 for a request that came over the network without TLS and not through a declared proxy.
void requireProtectedPath(const HttpRequest& request, const HttpOptions& port);

/// The 401 for a request that does not bear the secret which the message calls `what`.
HttpError unauthorized(const std::string& what);

/// A whole number in decimal, or else throws a 400 that names `what`.
std::uint32_t numberFrom(const std::string& text, const std::string& what, std::uint32_t most,
                         std::uint32_t least = 1);

}  // namespace matchwood::serving
