// Picks a request's handler by method and path.
#pragma once

#include <vector>

#include <matchwood/http/message.hpp>

namespace matchwood::serving {

struct Route {
  std::string method;
  std::string pattern;  ///< Such as "/v1/matches/{id}", as OpenAPI writes it.
  HttpHandler handler;
};

/// Calls the first route that fits, or throws a 404 or a 405. HEAD is served as GET.
void dispatch(const std::vector<Route>& routes, HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving
