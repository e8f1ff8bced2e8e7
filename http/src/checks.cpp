#include <matchwood/http/checks.hpp>

#include <fmt/format.h>

#include <charconv>

namespace matchwood::serving {

void requireProtectedPath(const HttpRequest& request, const HttpOptions& port) {
  if (!port.certificate.empty() || request.peer.isLoopback() || contains(port.proxies, request.peer)) return;
  throw HttpError{403, "tls_required",
                  "This port has no TLS, so it is served only through its declared proxy."};
}

HttpError unauthorized(const std::string& what) {
  return {401,
          "unauthorized",
          "This needs " + what + ", as \"Authorization: Bearer ...\".",
          {{"WWW-Authenticate", "Bearer"}}};
}

std::uint32_t numberFrom(const std::string& text, const std::string& what, std::uint32_t most,
                         std::uint32_t least) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size() && number >= least && number <= most)
    return number;
  throw HttpError{400, "bad_request",
                  fmt::format("\"{}\" must be a whole number from {} to {}.", what, least, most)};
}

}  // namespace matchwood::serving
