// The API for operators, as docs/openapi/admin.json describes it.
#pragma once

#include <matchwood/http/router.hpp>
#include "api/recordings_api.hpp"
#include "process/admin_token.hpp"
#include "process/mover.hpp"
#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// Its handlers run on an HTTP thread.
class AdminApi {
 public:
  /// `token` must outlive it. `metrics` renders the text of /metrics.
  AdminApi(HttpOptions port, const AdminToken& token, TickLoop& loop, Mover& mover,
           std::function<std::string()> metrics, RecordingFolders recordings = {});

  void handle(HttpRequest& request, const HttpReply& reply) const;

  [[nodiscard]] const std::vector<Route>& routes() const { return routes_; }

 private:
  HttpOptions port_;
  const AdminToken& token_;
  RecordingsApi recordings_;
  std::vector<Route> routes_;
};

}  // namespace matchwood::serving
