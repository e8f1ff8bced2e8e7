// JSON bodies: reading one strictly, with errors that name the field, and writing one.
#pragma once

#include <nlohmann/json.hpp>

#include <matchwood/http/message.hpp>

namespace matchwood::serving {

using Json = nlohmann::json;

HttpResponse jsonResponse(const Json& body, unsigned status = 200);
/// The answer that says only that all is well.
HttpResponse okResponse();

/// An empty body counts as {}. Throws a 400 if it is not JSON.
Json parseBody(const std::string& body);

/// A JSON object from a caller. Each call throws a 400 that names the field at fault.
class JsonFields {
 public:
  /// Parses a request's body. Any field but those `known` is refused.
  JsonFields(const HttpRequest& request, std::initializer_list<std::string_view> known);
  /// An object inside a body, called `path` in messages.
  JsonFields(Json object, std::string path, std::initializer_list<std::string_view> known);

  /// Empty if it is absent or null.
  [[nodiscard]] std::string text(const std::string& name, std::size_t maxBytes = 256) const;
  [[nodiscard]] std::string requiredText(const std::string& name, std::size_t maxBytes = 256) const;
  [[nodiscard]] bool boolean(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& name, std::int64_t min,
                                                    std::int64_t max) const;
  /// An object of strings, numbers and booleans, each as text.
  [[nodiscard]] Properties texts(const std::string& name, std::size_t maxValueBytes) const;
  [[nodiscard]] std::vector<JsonFields> objects(const std::string& name,
                                                std::initializer_list<std::string_view> known) const;

  [[noreturn]] void refuse(const std::string& name, const std::string& problem) const;

 private:
  [[nodiscard]] const Json* find(const std::string& name) const;

  Json object_;
  std::string path_;
};

}  // namespace matchwood::serving
