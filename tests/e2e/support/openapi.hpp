// Makes calls, and checks each against an OpenAPI file.
#pragma once

#include <set>

#include "e2e/support/http.hpp"

namespace e2e {

class OpenApi {
 public:
  /// `name` is a file in docs/openapi.
  explicit OpenApi(const std::string& name);

  /// `operation` is an operationId, and `parts` fill its path's {names} in order. Throws if the file does not
  /// describe the answer, or the body of a request that succeeded.
  Answer call(const Http& http, const std::string& operation, const Strings& parts = {},
              const std::string& body = "", const std::string& query = "");

  /// The operations that have not yet been seen to succeed.
  std::set<std::string> untried;

 private:
  [[nodiscard]] const Json& resolve(const Json& node) const;
  void check(const Json& value, const Json& schemaOrReference, const std::string& where) const;
  void checkFields(const Json& object, const Json& schema, const std::string& where) const;

  struct Operation {
    std::string method;
    std::string path;
    Json description;
  };

  Json file_;
  std::map<std::string, Operation> operations_;
};

}  // namespace e2e
