#include <matchwood/http/client.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>

#include "curl_handles.hpp"

namespace matchwood::http {
namespace {

constexpr long nearbyConnectTimeoutMs = 2000;
/// An older one may be from before the machine changed networks, and would swallow the call without a word.
constexpr long idleConnectionSeconds = 2;
constexpr long maxIdleConnections = 4096;

int wholeMilliseconds(transport::Duration time) {
  return static_cast<int>(
      std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(time).count(), 0, INT_MAX));
}

/// One call under way.
class Transfer {
 public:
  Transfer(const MultiHandle& multi, Client::CallId id, Call call, Client::Done done)
      : id_{id}, call_{std::move(call)}, done_{std::move(done)}, easy_{call_.url, call_.tls} {
    easy_.set(CURLOPT_PRIVATE, this);
    easy_.set(CURLOPT_TIMEOUT_MS, long{wholeMilliseconds(call_.timeout)});
    easy_.set(CURLOPT_ERRORBUFFER, error_.data());
    easy_.set(CURLOPT_WRITEFUNCTION, &Transfer::onBytes);
    easy_.set(CURLOPT_WRITEDATA, this);
    setRequest();
    call_.nearby ? setNearby() : easy_.set(CURLOPT_MAXAGE_CONN, idleConnectionSeconds);
    easy_.startIn(multi);
  }

  static Client::CallId idOf(CURL* easy) {
    void* self = nullptr;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &self);
    return static_cast<Transfer*>(self)->id_;
  }

  [[nodiscard]] bool givesUp() const { return call_.giveUp && call_.giveUp(); }

  /// Outside libcurl's callbacks, from which no other call may be started.
  void deliverLines() {
    if (!call_.onLine || status() != 200) return;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = body_.find('\n', start)) != std::string::npos; start = end + 1)
      call_.onLine(std::string_view{body_}.substr(start, end - start));
    body_.erase(0, start);
  }

  void fail(std::string why) const {
    long sent = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_REQUEST_SIZE, &sent);
    done_({.body = std::move(why), .unsent = sent == 0});
  }

  void finish(CURLcode code) {
    if (code == CURLE_OK) return done_({status(), std::move(body_), answerHeaders()});
    if (code == CURLE_ABORTED_BY_CALLBACK)
      return fail("the server's certificate is not trusted for that host");
    if (code == CURLE_WRITE_ERROR)
      return fail("the answer is longer than " + std::to_string(call_.maxAnswerBytes) + " bytes");
    fail(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));
  }

 private:
  void setRequest() {
    easy_.set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    if (call_.method == "POST" || !call_.body.empty()) {
      easy_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
      easy_.set(CURLOPT_POSTFIELDS, call_.body.c_str());
      const auto isType = [](const std::string& header) { return header.starts_with("Content-Type:"); };
      if (std::ranges::none_of(call_.headers, isType))
        call_.headers.emplace_back("Content-Type: application/json");
      call_.headers.emplace_back("Expect:");
    }
    if (call_.once) easy_.set(CURLOPT_FRESH_CONNECT, 1L);
    for (const std::string& header : call_.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    easy_.set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void setNearby() {
    easy_.set(CURLOPT_NOPROXY, "*");
    easy_.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    easy_.set(CURLOPT_CONNECTTIMEOUT_MS, nearbyConnectTimeoutMs);
    easy_.set(CURLOPT_TCP_KEEPALIVE, 1L);
    easy_.set(CURLOPT_TCP_KEEPIDLE, 10L);
    easy_.set(CURLOPT_TCP_KEEPINTVL, 2L);
  }

  [[nodiscard]] unsigned status() const {
    long code = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
    return static_cast<unsigned>(code);
  }

  [[nodiscard]] std::map<std::string, std::string> answerHeaders() const {
    std::map<std::string, std::string> headers;
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      std::string name = header->name;
      for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      headers[name] = header->value;
    }
    return headers;
  }

  static std::size_t onBytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    return transfer.body_.append(bytes, size).size() <= transfer.call_.maxAnswerBytes ? size : 0;
  }

  Client::CallId id_;
  Call call_;
  Client::Done done_;
  std::string body_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, &curl_slist_free_all};
  EasyHandle easy_;  // last, since it points at the others
};

}  // namespace

struct Client::State {
  MultiHandle multi = makeMultiHandle();
  std::map<CallId, Transfer> transfers;
  std::uint64_t started = 0;
};

Client::Client(long maxConnections) : state_{std::make_unique<State>()} {
  curl_multi_setopt(state_->multi.get(), CURLMOPT_MAX_TOTAL_CONNECTIONS, maxConnections);
  curl_multi_setopt(state_->multi.get(), CURLMOPT_MAXCONNECTS, maxIdleConnections);
}

Client::~Client() = default;

// NOLINTNEXTLINE(performance-unnecessary-value-param): both are moved, inside `try_emplace`
Client::CallId Client::start(Call call, Done done) {
  const CallId id{++state_->started};
  state_->transfers.try_emplace(id, state_->multi, id, std::move(call), std::move(done));
  return id;
}

void Client::cancel(CallId call) { state_->transfers.erase(call); }

void Client::advance() {
  int count = 0;
  curl_multi_perform(state_->multi.get(), &count);
  std::vector<CallId> givenUp;
  for (auto& [id, transfer] : state_->transfers) {
    transfer.deliverLines();
    if (transfer.givesUp()) givenUp.push_back(id);
  }
  while (const CURLMsg* message = curl_multi_info_read(state_->multi.get(), &count)) {
    const CURLcode code = message->data.result;
    state_->transfers.extract(Transfer::idOf(message->easy_handle)).mapped().finish(code);
  }
  for (const CallId id : givenUp) {
    if (const auto ended = state_->transfers.extract(id)) ended.mapped().fail("the call was given up");
  }
}

void Client::wait(transport::Duration longest) {
  curl_multi_poll(state_->multi.get(), nullptr, 0, wholeMilliseconds(longest), nullptr);
}

void Client::wake() { curl_multi_wakeup(state_->multi.get()); }

CallResult fetch(Call call) {
  std::optional<CallResult> result;
  Client client;
  client.start(std::move(call), [&result](CallResult answer) { result = std::move(answer); });
  for (client.advance(); !result; client.advance()) client.wait(std::chrono::seconds{1});
  return std::move(*result);
}

std::string CallResult::describe() const {
  if (status == 0) return body;
  return "HTTP " + std::to_string(status) + " " + body.substr(0, std::min<std::size_t>(body.find('\n'), 300));
}

}  // namespace matchwood::http
