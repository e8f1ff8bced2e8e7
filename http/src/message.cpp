#include <matchwood/http/message.hpp>

#include <matchwood/transport/secrets.hpp>

#include <strings.h>

#include <algorithm>
#include <iterator>
#include <matchwood/http/json.hpp>
#include <sstream>

namespace matchwood::serving {

std::optional<std::string_view> HttpRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::nullopt : std::optional<std::string_view>{found->second};
}

std::vector<std::string> HttpRequest::headerItems(const std::string& name) const {
  std::string list{header(name).value_or("")};
  std::ranges::replace(list, ',', ' ');
  std::istringstream words{list};
  return {std::istream_iterator<std::string>{words}, {}};
}

bool HttpRequest::bears(std::string_view secret) const {
  constexpr std::string_view scheme = "Bearer ";
  const std::string value{header("authorization").value_or("")};
  return !secret.empty() && strncasecmp(value.c_str(), "Bearer ", scheme.size()) == 0 &&
         transport::constantTimeEqual(std::string_view{value}.substr(scheme.size()), secret);
}

HttpError::HttpError(const ApiError& error)
    : HttpError{static_cast<unsigned>(httpStatus(error.code)), std::string{name(error.code)}, error.message} {
  if (error.retryAfter.count() > 0) headers["Retry-After"] = std::to_string(error.retryAfter.count());
  url = error.url;
}

HttpResponse HttpError::response() const {
  Json body{{"error", code}, {"message", what()}};
  if (const auto wait = headers.find("Retry-After"); wait != headers.end())
    body["retry_after"] = std::stoll(wait->second);
  if (!url.empty()) body["url"] = url;
  HttpResponse response = jsonResponse(body, status);
  response.headers = headers;
  return response;
}

}  // namespace matchwood::serving
