// A thread that makes HTTP calls, many at once, and runs their callbacks, timers and posted tasks in turn.
// Whatever only these touch needs no lock.
#pragma once

#include <filesystem>

#include <matchwood/http/client.hpp>
#include <matchwood/http/json.hpp>
#include <mutex>
#include <thread>

namespace matchwood::serving {

using http::Call;
using http::CallResult;

/// Null unless the body is JSON.
Json jsonOf(const CallResult& result);
/// A `Call::onLine` that passes on each line that is a JSON object.
std::function<void(std::string_view)> jsonLines(std::function<void(const Json&)> onObject);

class Caller {
 public:
  using Task = std::function<void()>;
  using Done = std::function<void(const CallResult&)>;

  Caller() = default;
  ~Caller() { stop(); }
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
  void run();
  [[nodiscard]] bool takePosted(std::vector<Task>& tasks);

  std::optional<http::Client> client_{std::in_place};  // until it stops
  std::multimap<transport::Time, Task> timers_;
  std::mutex mutex_;
  std::vector<Task> posted_;
  bool stopped_ = false;
  std::thread thread_{[this] { run(); }};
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
