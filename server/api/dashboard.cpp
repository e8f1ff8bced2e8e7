#include "api/dashboard.hpp"

#include <matchwood/http/web_files.hpp>
#include "dashboardFiles.hpp"

namespace matchwood::serving {

bool serveDashboard(HttpRequest& request, const HttpReply& reply) {
  static const WebFiles files{dashboardFiles()};
  // Trusted Types, with no policy, make the browser refuse to parse any string as HTML.
  request.replyHeaders["Content-Security-Policy"] =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
      "trusted-types 'none'";
  request.replyHeaders["Referrer-Policy"] = "no-referrer";
  if (files.serve(request, reply)) return true;
  if (request.path != "/" || !dashboardFiles().empty()) return false;
  throw HttpError{404, "not_found",
                  "This server was built without its dashboard: install npm, and build again."};
}

}  // namespace matchwood::serving
