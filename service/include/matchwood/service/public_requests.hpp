// Reads the public API's requests, for a server and for a gateway. Each call throws a 400 that names the
// fault.
#pragma once

#include <matchwood/server/host_requests.hpp>

#include <matchwood/http/message.hpp>

namespace matchwood::serving {

struct MatchFilter {
  std::string type;  ///< Empty for any.
  Properties options;
  std::uint32_t limit = 0;
};

/// Of `GET /v1/matches`.
MatchFilter matchFilterIn(const HttpRequest& request);
/// The 404 for a filter's type.
HttpError noSuchType(const std::string& type);

/// Of `POST /v1/matches`.
CreateRequest createRequestIn(const HttpRequest& request);
/// Of `POST /v1/tickets`.
JoinRequest ticketRequestIn(const HttpRequest& request);
/// Of `GET /v1/socket`: the ticket that the handshake offers.
std::string socketTicketOf(const HttpRequest& request);

}  // namespace matchwood::serving
