#include <matchwood/http/router.hpp>

#include <algorithm>

namespace matchwood::serving {
namespace {

std::string_view takeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/', 1));
  path.remove_prefix(segment.size());
  return segment;
}

bool fits(std::string_view pattern, std::string_view path, std::map<std::string, std::string>& parts) {
  parts.clear();
  while (!pattern.empty() && path.starts_with('/')) {
    const std::string_view wanted = takeSegment(pattern);
    const std::string_view given = takeSegment(path);
    if (wanted.starts_with("/{") && given.size() > 1) {
      parts.emplace(wanted.substr(2, wanted.size() - 3), given.substr(1));
    } else if (wanted != given) {
      return false;
    }
  }
  return pattern.empty() && path.empty();
}

}  // namespace

void dispatch(const std::vector<Route>& routes, HttpRequest& request, const HttpReply& reply) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::string allowed;
  for (const Route& route : routes) {
    if (!fits(route.pattern, request.path, request.parts)) continue;
    if (route.method == method) return route.handler(request, reply);
    allowed += (allowed.empty() ? "" : ", ") + route.method;
  }
  if (allowed.empty()) throw HttpError{404, "not_found", "There is nothing at this path."};
  throw HttpError{405, "method_not_allowed", "This path takes only " + allowed + ".", {{"Allow", allowed}}};
}

}  // namespace matchwood::serving
