// A server's port, as a test calls it.
#pragma once

#include <matchwood/http/client.hpp>
#include <nlohmann/json.hpp>

#include "e2e/support/process.hpp"

namespace e2e {

using Json = nlohmann::json;

struct Answer : matchwood::http::CallResult {
  [[nodiscard]] Json json() const { return Json::parse(body); }
  /// A string field of the JSON body.
  [[nodiscard]] std::string text(const std::string& field) const { return json().value(field, ""); }
};

struct Http {
  std::string url;
  Strings headers;
  std::string trustedCertificate;

  Answer call(const std::string& method, const std::string& path, const std::string& body = "") const;
  Answer get(const std::string& path) const { return call("GET", path); }
  Answer post(const std::string& path, const std::string& body = "") const {
    return call("POST", path, body);
  }
  /// A copy that sends one more header.
  [[nodiscard]] Http with(const std::string& header) const;
};

}  // namespace e2e
