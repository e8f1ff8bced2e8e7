#include <matchwood/fleet/caller.hpp>

#include <curl/curl.h>
#include <spdlog/spdlog.h>

#include <mutex>
#include <thread>

namespace matchwood::serving {
namespace {

constexpr std::size_t maxAnswerBytes = std::size_t{64} << 20U;
constexpr long connectTimeoutMs = 2000;
constexpr long maxIdleConnections = 4096;

long wholeMilliseconds(transport::Duration time) {
  return static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

template <class Work>
void logIfItThrows(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    spdlog::error("A call within the fleet could not be handled: {}", error.what());
  }
}

class Transfer {
 public:
  Transfer(CURLM* multi, Call call, Caller::Done done)
      : multi_{multi}, call_{std::move(call)}, done_{std::move(done)} {
    if (!easy_) throw std::bad_alloc{};
    set(CURLOPT_URL, call_.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOPROXY, "*");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, 10L);
    set(CURLOPT_TCP_KEEPINTVL, 2L);
    set(CURLOPT_CONNECTTIMEOUT_MS, connectTimeoutMs);
    set(CURLOPT_TIMEOUT_MS, wholeMilliseconds(call_.timeout));
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::onBytes);
    set(CURLOPT_WRITEDATA, this);
    if (call_.giveUp) {
      set(CURLOPT_NOPROGRESS, 0L);
      set(CURLOPT_XFERINFOFUNCTION, &Transfer::onProgress);
      set(CURLOPT_XFERINFODATA, this);
    }
    if (!call_.body.empty()) {
      set(CURLOPT_POSTFIELDS, call_.body.c_str());
      call_.headers.insert(call_.headers.end(), {"Content-Type: application/json", "Expect:"});
    }
    for (const std::string& header : call_.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (!call_.tls.authority.empty()) {
      set(CURLOPT_CAINFO, call_.tls.authority.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    if (!call_.tls.certificate.empty()) {
      set(CURLOPT_SSLCERT, call_.tls.certificate.c_str());
      set(CURLOPT_SSLKEY, call_.tls.key.c_str());
    }
    curl_multi_add_handle(multi_, easy_.get());
  }
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  /// Outside libcurl's callbacks, from which no other call may be started.
  void deliverLines() {
    if (!call_.onLine || status() != 200) return;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = body_.find('\n', start)) != std::string::npos; start = end + 1) {
      const Json line = Json::parse(std::string_view{body_}.substr(start, end - start), nullptr, false);
      if (line.is_object()) logIfItThrows([&] { call_.onLine(line); });
    }
    body_.erase(0, start);
  }

  void finish(CURLcode code) {
    if (code == CURLE_OK) return done_({status(), std::move(body_)});
    done_({0, error_[0] != '\0' ? error_.data() : curl_easy_strerror(code)});
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  [[nodiscard]] unsigned status() const {
    long status = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    return static_cast<unsigned>(status);
  }

  static std::size_t onBytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    return static_cast<Transfer*>(self)->body_.append(bytes, size).size() <= maxAnswerBytes ? size : 0;
  }

  static int onProgress(void* self, curl_off_t /*toGet*/, curl_off_t /*got*/, curl_off_t /*toSend*/,
                        curl_off_t /*sent*/) {
    return static_cast<Transfer*>(self)->call_.giveUp() ? 1 : 0;
  }

  CURLM* multi_;
  Call call_;
  Caller::Done done_;
  std::string body_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, &curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
};

}  // namespace

class Caller::Loop {
 public:
  Loop() {
    if (!multi_) throw std::runtime_error{"libcurl could not start"};
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, maxIdleConnections);
    thread_ = std::thread{[this] { run(); }};
  }

  void post(Task task) {
    const std::scoped_lock lock{mutex_};
    if (stopped_) return;
    posted_.push_back(std::move(task));
    curl_multi_wakeup(multi_.get());
  }

  void stop() {
    {
      const std::scoped_lock lock{mutex_};
      if (std::exchange(stopped_, true)) return;
    }
    curl_multi_wakeup(multi_.get());
    thread_.join();
    posted_.clear();
    timers_.clear();
    transfers_.clear();
  }

  void after(transport::Duration delay, Task task) {
    timers_.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
  }

  void call(Call call, Done done) {
    auto transfer = std::make_unique<Transfer>(multi_.get(), std::move(call), std::move(done));
    CURL* handle = transfer->handle();
    transfers_.emplace(handle, std::move(transfer));
  }

 private:
  void run() {
    for (std::vector<Task> tasks; takePosted(tasks); tasks.clear()) {
      for (const Task& task : tasks) logIfItThrows(task);
      const transport::Time now = std::chrono::steady_clock::now();
      while (!timers_.empty() && timers_.begin()->first <= now)
        logIfItThrows(timers_.extract(timers_.begin()).mapped());
      advanceTransfers();
      const long untilTimer = timers_.empty() ? 1000 : wholeMilliseconds(timers_.begin()->first - now);
      curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(std::clamp(untilTimer, 0L, 1000L)), nullptr);
    }
  }

  bool takePosted(std::vector<Task>& tasks) {
    const std::scoped_lock lock{mutex_};
    tasks.swap(posted_);
    return !stopped_;
  }

  void advanceTransfers() {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    for (const auto& [handle, transfer] : transfers_) transfer->deliverLines();
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      const CURLcode code = message->data.result;
      const auto finished = transfers_.extract(message->easy_handle);
      logIfItThrows([&] { finished.mapped()->finish(code); });
    }
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), &curl_multi_cleanup};
  std::map<CURL*, std::unique_ptr<Transfer>> transfers_;
  std::multimap<transport::Time, Task> timers_;
  std::mutex mutex_;
  std::vector<Task> posted_;
  bool stopped_ = false;
  std::thread thread_;
};

Caller::Caller() : loop_{std::make_unique<Loop>()} {}
Caller::~Caller() { stop(); }
void Caller::post(Task task) { loop_->post(std::move(task)); }
void Caller::stop() { loop_->stop(); }
void Caller::after(transport::Duration delay, Task task) { loop_->after(delay, std::move(task)); }
void Caller::call(Call call, Done done) { loop_->call(std::move(call), std::move(done)); }

Json CallResult::json() const {
  Json parsed = Json::parse(body, nullptr, false);
  if (parsed.is_discarded()) parsed = nullptr;
  return parsed;
}

std::string CallResult::describe() const {
  return status == 0 ? body : fmt::format("HTTP {} {:.300}", status, body.substr(0, body.find('\n')));
}

void Outage::begin(const CallResult& failure) {
  if (!std::exchange(ongoing_, true)) spdlog::warn("Calls to {} fail: {}", what_, failure.describe());
}

void Outage::end() {
  if (std::exchange(ongoing_, false)) spdlog::info("Calls to {} work now", what_);
}

}  // namespace matchwood::serving
