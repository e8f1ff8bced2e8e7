// HTTP requests and responses, as handlers see them.
#pragma once

#include <matchwood/protocol/join.hpp>
#include <matchwood/transport/address.hpp>
#include <matchwood/transport/websocket.hpp>

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>

namespace matchwood::serving {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  ///< By lower-case name. Repeats are joined with commas.
  std::map<std::string, std::string> parts;    ///< What the route's {names} stood for.
  std::string body;
  std::map<std::string, std::string> replyHeaders;  ///< Added to whatever answers it, errors too.
  transport::Address peer;
  transport::Address local;  ///< The address of this machine that the peer reached.

  [[nodiscard]] std::optional<std::string_view> header(const std::string& name) const;
  /// The items of a header that is a list of words.
  [[nodiscard]] std::vector<std::string> headerItems(const std::string& name) const;
  /// Whether it carries `secret`, which is not empty, as its bearer token.
  [[nodiscard]] bool bears(std::string_view secret) const;
};

/// Gets a connection once it has left HTTP, on an HTTP thread.
using TakeStream = std::function<void(std::unique_ptr<transport::ByteStream>)>;

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string contentType = "application/json";
  std::map<std::string, std::string> headers;
  std::string_view lastingBody;  ///< In place of `body`: bytes that outlive the server, and are not copied.
  TakeStream upgrade;            ///< With status 101.
};

/// A refusal. A handler throws it, and the caller gets JSON with `error` and `message`.
struct HttpError : std::runtime_error {
  HttpError(unsigned httpStatus, std::string errorCode, const std::string& message,
            std::map<std::string, std::string> extraHeaders = {})
      : std::runtime_error{message},
        status{httpStatus},
        code{std::move(errorCode)},
        headers{std::move(extraHeaders)} {}
  explicit HttpError(const ApiError& error);

  [[nodiscard]] HttpResponse response() const;

  unsigned status;
  std::string code;
  std::map<std::string, std::string> headers;
  std::string url;  ///< See `ApiError::url`.
};

/// The value, or else throws its error as an HttpError.
template <class T>
const T& valueOrThrow(const Outcome<T>& outcome) {
  if (!outcome) throw HttpError{outcome.error()};
  return *outcome;
}

/// Makes a response, or throws HttpError. It runs on an HTTP thread, which keeps that work off the tick.
using Render = std::function<HttpResponse()>;

/// Answers one request, now or later, from any thread. Only the first answer counts, and if every copy is
/// dropped without one the caller gets a 503.
using HttpReply = std::function<void(Render)>;

/// Runs on an HTTP thread and must not block. It may throw HttpError instead of replying.
using HttpHandler = std::function<void(HttpRequest&, const HttpReply&)>;

}  // namespace matchwood::serving
