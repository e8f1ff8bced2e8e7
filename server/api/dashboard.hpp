// The dashboard's page. It holds no data, and so needs no token: its script sends that with each request.
#pragma once

#include <matchwood/http/message.hpp>

namespace matchwood::serving {

/// Answers a request for one of the page's files. False for any other.
bool serveDashboard(HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving
