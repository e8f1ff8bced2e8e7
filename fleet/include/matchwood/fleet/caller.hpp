// A thread that makes HTTP calls, many at once, and runs their callbacks, timers and posted tasks in turn.
// Whatever only these touch needs no lock.
#pragma once

#include <filesystem>

#include <matchwood/http/json.hpp>

namespace matchwood::serving {

/// PEM files. They are read for each new connection, so renewed ones take effect.
struct TlsFiles {
  std::filesystem::path authority;  ///< Empty for the system's.
  std::filesystem::path certificate;
  std::filesystem::path key;
};

struct Call {
  std::string method = "GET";
  std::string url;
  std::string body;  ///< JSON.
  std::vector<std::string> headers;
  TlsFiles tls;
  transport::Duration timeout = std::chrono::seconds{5};  ///< Zero for none.
  /// Gets each line of a 200 answer as it comes, as JSON.
  std::function<void(const Json&)> onLine;
  /// Asked at least once a second. True ends the call.
  std::function<bool()> giveUp;
};

struct CallResult {
  unsigned status = 0;  ///< Zero when no answer came, and then the body says why.
  std::string body;

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  /// Null unless the body is JSON.
  [[nodiscard]] Json json() const;
  /// For the log.
  [[nodiscard]] std::string describe() const;
};

class Caller {
 public:
  using Task = std::function<void()>;
  using Done = std::function<void(const CallResult&)>;

  Caller();
  ~Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  /// From any thread.
  void post(Task task);
  /// From another thread. Ends the thread, and drops all that waits or is posted later.
  void stop();

  // From its own thread.
  void after(transport::Duration delay, Task task);
  void call(Call call, Done done);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

/// Logs that something fails, and that it works again, once each.
class Outage {
 public:
  explicit Outage(std::string what) : what_{std::move(what)} {}

  void begin(const CallResult& failure);
  void end();

 private:
  std::string what_;
  bool ongoing_ = false;
};

}  // namespace matchwood::serving
