// Calls to HTTP servers, through libcurl.
//
//   const http::CallResult status = http::fetch({.url = "http://127.0.0.1:7780/v1/status"});
//
// That blocks. A `Client` runs many calls at once, and blocks only in `wait`.
#pragma once

#include <functional>
#include <map>
#include <matchwood/transport/websocket.hpp>
#include <memory>
#include <string>
#include <vector>

namespace matchwood::http {

/// The names of PEM files. They are read for each new connection, so renewed ones take effect.
struct TlsFiles {
  std::string authority;  ///< Trusted in place of the system's.
  std::string certificate;
  std::string key;
};

struct Call {
  std::string method = "GET";
  std::string url;
  std::string body;                  ///< JSON, unless a header gives its type.
  std::vector<std::string> headers;  ///< Each as "Name: value".
  TlsFiles tls;
  transport::Duration timeout = std::chrono::seconds{5};  ///< Zero for none.
  std::size_t maxAnswerBytes = std::size_t{1} << 20U;
  /// For a server on this network: no proxy, and one that has vanished is noticed in seconds.
  bool nearby = false;
  /// On a connection of its own, so that it is never sent twice, and `CallResult::unsent` can be trusted.
  bool once = false;
  /// Gets each line of a 200 answer as it comes, which then leaves the body. It must cancel no call.
  std::function<void(std::string_view)> onLine;
  /// Asked on each `Client::advance`. True ends the call.
  std::function<bool()> giveUp;
};

struct CallResult {
  unsigned status = 0;  ///< Zero when no answer came, and then the body says why.
  std::string body;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  bool unsent = false;                         ///< It failed before any of the request had left.

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  /// One short line, for a log.
  [[nodiscard]] std::string describe() const;
};

/// Keeps connections open between calls. For one thread at a time, except for `wake`.
class Client {
 public:
  using Done = std::function<void(CallResult)>;
  enum class CallId : std::uint64_t {};

  /// Calls beyond `maxConnections` wait their turn; 0 is no limit. Throws std::runtime_error.
  explicit Client(long maxConnections = 0);
  /// Cancels every call.
  ~Client();

  /// A later `advance` calls `done`, once.
  CallId start(Call call, Done done);
  /// Drops the call and its `done`. Does nothing if it has ended.
  void cancel(CallId call);
  /// Moves every call on as far as it goes without blocking.
  void advance();
  /// Sleeps until `advance` has work, until `wake`, or for `longest`.
  void wait(transport::Duration longest);
  void wake();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Makes one call, and waits for its result.
CallResult fetch(Call call);

/// Starts a bare connection to the server at `url`, with TLS for https. It never blocks.
std::unique_ptr<transport::ByteStream> openStream(const std::string& url, const TlsFiles& tls);

}  // namespace matchwood::http
