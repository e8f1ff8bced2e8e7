#include "kubernetes.hpp"

#include <fmt/format.h>

#include <fstream>

#include <matchwood/fleet/json_parts.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr std::chrono::seconds watchLength{300};
constexpr std::chrono::seconds relistPause{1};

}  // namespace

std::string Kubernetes::pathOf(std::string_view group, std::string_view resource) const {
  return fmt::format("/apis/{}/v1/namespaces/{}/{}", group, config_.space, resource);
}

std::string Kubernetes::selecting(std::string_view label) const {
  return fmt::format("?labelSelector={}%3D{}", label, config_.fleet);
}

Call Kubernetes::callTo(const std::string& path) const {
  std::string token;  // Kubernetes replaces it every hour
  std::ifstream{config_.serviceAccount / "token"} >> token;
  return {.url = config_.kubernetesUrl + path,
          .headers = {"Authorization: Bearer " + token},
          .tls = {.authority = config_.serviceAccount / "ca.crt"},
          .timeout = std::chrono::seconds{path.find('?') == std::string::npos ? 5 : 60}};
}

void Kubernetes::send(std::string method, const std::string& path, const Json& body, Caller::Done done) {
  Call call = callTo(path);
  call.method = std::move(method);
  if (!body.is_null()) call.body = body.dump();
  caller_.call(std::move(call), [this, done = std::move(done)](const CallResult& result) {
    // A missing object, unlike a missing kind of object, is named in the details.
    const bool missing = result.status == 404 && !textIn(jsonOf(result), {"details", "name"}).empty();
    result.ok() || missing || result.status == 409 ? outage_.end() : outage_.begin(result);
    done(result);
  });
}

void Kubernetes::follow(const std::string& path, const Follower& follower) {
  const auto again = [this, path, follower](const CallResult& /*result*/) {
    caller_.after(relistPause, [this, path, follower] { follow(path, follower); });
  };
  send("GET", path, nullptr, [this, path, follower, again](const CallResult& result) {
    const Json list = jsonOf(result);
    const std::string version = textIn(list, {"metadata", "resourceVersion"});
    if (!result.ok() || version.empty()) return again(result);

    Call watch = callTo(
        fmt::format("{}&watch=1&resourceVersion={}&timeoutSeconds={}", path, version, watchLength.count()));
    watch.timeout = watchLength + std::chrono::seconds{10};
    watch.onLine = jsonLines([onChange = follower.onChange](const Json& event) {
      const std::string type = textIn(event, {"type"});
      if (type == "ADDED" || type == "MODIFIED" || type == "DELETED")
        onChange(partOf(event, {"object"}), type == "DELETED");
    });
    caller_.call(std::move(watch), [this, again](const CallResult& end) {
      if (!end.ok()) outage_.begin(end);
      again(end);
    });
    follower.onList(partOf(list, {"items"}));
  });
}

}  // namespace matchwood::serving::gateway
