#include "api/common.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace matchwood::serving {

void postOrRefuse(Mailbox& mailbox, Mailbox::Lane lane, Mailbox::Task task) {
  if (mailbox.post(lane, std::move(task))) return;
  throw HttpError{ApiError{ErrorCode::Overloaded, "Too many requests are waiting.", std::chrono::seconds{1}}};
}

void requireProtectedPath(const HttpRequest& request, const HttpOptions& port) {
  if (!port.certificate.empty() || request.peer.isLoopback() || contains(port.proxies, request.peer)) return;
  throw HttpError{403, "tls_required",
                  "This port has no TLS, so it is served only through its declared proxy."};
}

void requireBearer(const HttpRequest& request, std::string_view secret, const std::string& what) {
  if (request.bears(secret)) return;
  throw HttpError{401,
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

Paging pagingIn(const HttpRequest& request, std::uint32_t most) {
  Paging paging{.limit = most};
  for (const auto& [key, value] : request.query) {
    if (key == "offset") paging.offset = numberFrom(value, key, UINT32_MAX, 0);
    if (key == "limit") paging.limit = numberFrom(value, key, most);
  }
  return paging;
}

Json publicJson(const MatchSummary& match) {
  return {{"id", match.id},
          {"match", match.type},
          {"options", match.options},
          {"state", name(match.state)},
          {"seats", match.seats},
          {"players", match.players},
          {"reserved", match.reserved},
          {"dropped", match.dropped},
          {"spectators", match.spectators}};
}

Json bucketsOf(const Histogram& seconds) {
  Json buckets = Json::array();
  for (std::size_t index = 0; index < Histogram::size; ++index) {
    if (seconds.counts[index] > 0)
      buckets.push_back({std::round(Histogram::bounds[index] * 1e6) / 1e3, seconds.counts[index]});
  }
  return buckets;
}

HttpResponse okResponse() { return jsonResponse({{"ok", true}}); }

}  // namespace matchwood::serving
