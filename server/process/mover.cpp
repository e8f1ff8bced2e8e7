#include "process/mover.hpp"

#include <spdlog/spdlog.h>
#include <matchwood/fleet/caller.hpp>
#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/support/ids.hpp>

#include "api/arrivals_api.hpp"
#include "host/log.hpp"
#include "host/passages.hpp"

namespace matchwood::serving {
namespace {

using namespace std::chrono_literals;
using hosting::Passages;
using MoveClock = std::chrono::steady_clock;
using WorldPlace = hosting::Journal::WorldPlace;

constexpr std::size_t maxMovesAtOnce = 64;
constexpr int maxMoveAttempts = 4;
/// For a call while the match plays, which may include much replaying, and for one while it is frozen.
constexpr Duration catchUpTimeout = 2min, frozenTimeout = 5s;
/// The match is frozen once the other server takes no longer than this for what is new.
constexpr Duration shortRound = 60ms;
constexpr int maxLongRounds = 50;

/// One match's way to one server. A step that fails throws its ApiError.
class Passage {
 public:
  Passage(TickLoop& loop, const KeyRing& apiKeys, std::stop_token stop, std::string matchId, std::string url,
          std::string id)
      : loop_(loop),
        apiKeys_(apiKeys),
        stop_(std::move(stop)),
        matchId_(std::move(matchId)),
        url_(std::move(url)),
        id_(std::move(id)) {}

  Mover::Report run() {
    const auto departure = ask<Passages::Departure>(
        [id = matchId_](Passages& host, const auto& answer) { answer(host.begin(id)); });
    std::optional<Passages::Doubt> doubt;
    try {
      send(departure);
      doubt =
          ask<Passages::Doubt>([match = matchId_, id = id_, url = url_](Passages& host, const auto& answer) {
            answer(host.doubt(match, id, url));
          });
      if (!departure.journal->placeWorld(WorldPlace::Aside))
        throw ApiError{ErrorCode::Internal, "the world's file cannot be set aside"};
    } catch (const ApiError&) {
      conclude(*departure.journal, false);
      throw;
    }
    settle(*doubt, true);
    return {paused_, sent_};
  }

  /// `isFirst` says that no commit has been sent yet.
  void settle(const Passages::Doubt& doubt, bool isFirst) {
    const Time giveUpAt = MoveClock::now() + doubt.patience;
    for (;; isFirst = false) {
      const CallResult result = call("POST", "/commit", {}, frozenTimeout, true);
      const Json taken = result.ok() ? partOf(jsonOf(result), {"taken"}) : Json{};
      if (taken.is_boolean() || (isFirst && result.unsent)) {
        conclude(*doubt.journal, taken == true);
        if (taken == true) return;
        throw ApiError{ErrorCode::Conflict, url_ + " did not take the match, which goes on here", 1s};
      }
      if (isFirst)
        hosting::log(hosting::Severity::Warning, matchId_,
                     "waits to hear whether " + url_ + " has taken it: " + result.describe());
      if (MoveClock::now() >= giveUpAt) {
        tell(&Passages::giveUp);
        throw ApiError{ErrorCode::Internal, url_ + " never said whether it took the match"};
      }
      std::this_thread::sleep_for(100ms);
      checkStop();
    }
  }

  /// Runs `question(Passages&, Answer<T>)` in the host, when the match is in no turn, and waits for its
  /// answer.
  template <class T, class Question>
  T ask(const Question& question) {
    const auto promise = std::make_shared<std::promise<Outcome<T>>>();
    std::future<Outcome<T>> future = promise->get_future();
    const Mailbox::Task task = [id = matchId_, promise, question](Host& host, Time now) {
      host.betweenTurns(id, [&host, promise, question] {
        question(host.passages(), [promise](Outcome<T> outcome) { promise->set_value(std::move(outcome)); });
      });
      host.settle(now);
    };
    for (; !loop_.mailbox().post(Mailbox::Lane::Operator, task); checkStop())
      std::this_thread::sleep_for(10ms);
    await(future);
    Outcome<T> outcome = future.get();
    if (!outcome) throw ApiError{outcome.error()};
    return std::move(*outcome);
  }

 private:
  void checkStop() const {
    if (stop_.stop_requested()) throw ApiError{ErrorCode::Draining, "the server is stopping"};
  }

  template <class Future>
  void await(const Future& future) const {
    while (future.wait_for(20ms) != std::future_status::ready) checkStop();
  }

  void tell(void (Passages::*step)(const std::string&)) {
    ask<std::monostate>([step, id = matchId_](Passages& host, const auto& answer) {
      (host.*step)(id);
      answer({});
    });
  }

  void send(const Passages::Departure& departure) {
    require(call("PUT", "", departure.summary, frozenTimeout));
    if (!departure.byCheckpoint) catchUp(*departure.journal);
    const auto image = ask<std::shared_future<hosting::Image>>(
        [id = matchId_](Passages& host, const auto& answer) { host.freeze(id, answer); });
    frozenAt_ = MoveClock::now();
    if (image.valid()) await(image);
    for (bool last = false; !last;) {
      std::string bytes;
      if (image.valid()) {
        const std::span rest = std::span{image.get().bytes}.subspan(sent_);
        bytes.assign(rest.begin(),
                     rest.begin() + static_cast<std::ptrdiff_t>(std::min(rest.size(), maxArrivalBytes)));
      } else {
        bytes = read(*departure.journal);
      }
      last = bytes.size() < maxArrivalBytes;
      sendBytes(std::move(bytes), last, frozenTimeout);
    }
  }

  void catchUp(hosting::Journal& journal) {
    for (int longRounds = 0; longRounds < maxLongRounds;) {
      const Time began = MoveClock::now();
      std::string bytes = read(journal);
      const bool isAll = bytes.size() < maxArrivalBytes;
      sendBytes(std::move(bytes), false, catchUpTimeout);
      if (isAll && MoveClock::now() - began <= shortRound + 2 * quickest_) return;
      longRounds += isAll ? 1 : 0;
    }
    throw ApiError{ErrorCode::Overloaded, url_ + " cannot catch up with the match"};
  }

  std::string read(hosting::Journal& journal) const {
    std::optional<std::string> bytes = journal.read(sent_, maxArrivalBytes);
    if (!bytes) throw ApiError{ErrorCode::Conflict, "the match's journal has stopped"};
    return std::move(*bytes);
  }

  void sendBytes(std::string bytes, bool last, Duration timeout) {
    const std::string path = fmt::format("/journal?offset={}&last={}", sent_, last);
    sent_ += bytes.size();
    require(call("POST", path, std::move(bytes), timeout));
  }

  void conclude(hosting::Journal& journal, bool isTaken) {
    if (!isTaken) std::ignore = journal.placeWorld(WorldPlace::Here);
    tell(isTaken ? &Passages::gone : &Passages::stay);
    if (frozenAt_) paused_ = MoveClock::now() - *frozenAt_;
    if (isTaken) std::ignore = journal.placeWorld(WorldPlace::Gone);
    call("DELETE", "", {}, 1s);
  }

  /// With each key in turn, since a renewed one reaches each server at another moment.
  CallResult call(const char* method, const std::string& path, std::string body, Duration timeout,
                  bool once = false) {
    Call request{.method = method,
                 .url = url_ + "/v1/arrivals/" + id_ + path,
                 .body = std::move(body),
                 .timeout = timeout,
                 .nearby = true,
                 .once = once};
    request.giveUp = [this] { return stop_.stop_requested(); };
    CallResult result;
    for (const std::string& key : apiKeys_.withRemoved()) {
      request.headers = {"Authorization: Bearer " + key, "Content-Type: application/octet-stream"};
      const Time began = MoveClock::now();
      std::optional<CallResult> answer;
      client_.start(request, [&](CallResult given) { answer = std::move(given); });
      for (client_.advance(); !answer; client_.advance()) client_.wait(50ms);
      result = std::move(*answer);
      quickest_ = std::min<Duration>(quickest_, MoveClock::now() - began);
      if (result.status != 401) break;
    }
    return result;
  }

  void require(const CallResult& result) const {
    if (result.ok()) return;
    const std::string why = textIn(jsonOf(result), {"message"});
    const bool mayPass = result.status == 0 || result.status == 503;
    throw ApiError{
        ErrorCode::Conflict,
        url_ + " cannot take the match, which goes on here: " + (why.empty() ? result.describe() : why),
        mayPass ? 1s : 0s};
  }

  TickLoop& loop_;
  const KeyRing& apiKeys_;
  const std::stop_token stop_;
  const std::string matchId_, url_, id_;
  http::Client client_;
  std::uint64_t sent_ = 0;
  std::optional<Time> frozenAt_;
  Duration paused_{}, quickest_ = 1s;
};

}  // namespace

Outcome<std::string> checkServerUrl(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  const std::size_t host = url.starts_with("http://") ? 7 : url.starts_with("https://") ? 8 : url.size();
  const auto isOdd = [](char letter) {
    return letter <= ' ' || letter > '~' ||
           std::string_view{"?#@\\\"<>"}.find(letter) != std::string_view::npos;
  };
  if (host < url.size() && url[host] != '/' && std::ranges::none_of(url, isOdd)) return url;
  return ApiError{ErrorCode::BadRequest,
                  R"("to" must be a server's public URL, such as "https://eu2.example.com".)"};
}

Mover::Mover(TickLoop& loop, const KeyRing& apiKeys) : loop_(loop), apiKeys_(apiKeys) {
  doubts_ = std::jthread{[this](const std::stop_token& stop) {
    try {
      Passage nowhere{loop_, apiKeys_, stop, {}, {}, {}};
      const auto take = [](Passages& host, const auto& answer) { answer(host.takeDoubts()); };
      while (const auto doubts = nowhere.ask<std::optional<std::vector<Passages::Doubt>>>(take)) {
        for (const Passages::Doubt& doubt : *doubts) {
          start([this, doubt](const std::stop_token& own) {
            Passage{loop_, apiKeys_, own, doubt.matchId, doubt.url, doubt.passageId}.settle(doubt, false);
          });
        }
        std::this_thread::sleep_for(10ms);
      }
    } catch (const ApiError&) {  // NOLINT(bugprone-empty-catch): the server is stopping
    }
  }};
}

bool Mover::start(std::function<void(const std::stop_token&)> work) {
  const std::scoped_lock lock{mutex_};
  threads_.remove_if([](const Thread& thread) { return thread.done.load(); });
  if (threads_.size() >= maxMovesAtOnce) return false;
  Thread& thread = threads_.emplace_back();
  thread.handle = std::jthread{[&thread, body = std::move(work)](const std::stop_token& stop) {
    try {
      body(stop);
    } catch (const ApiError& error) {
      spdlog::info("A move has ended: {}", error.message);
    }
    thread.done = true;
  }};
  return true;
}

void Mover::move(std::string matchId, std::string url, const Answer<Report>& answer) {
  if (apiKeys_.current().empty())
    return answer(ApiError{ErrorCode::Conflict, "A move needs an API key, the same on both servers."});
  const auto work = [this, id = std::move(matchId), to = std::move(url),
                     answer](const std::stop_token& stop) {
    for (int attempt = 1;; ++attempt) {
      try {
        return answer(Passage{loop_, apiKeys_, stop, id, to, randomId() + randomId()}.run());
      } catch (const ApiError& error) {
        if (error.code != ErrorCode::Unavailable || attempt == maxMoveAttempts) return answer(error);
      }
    }
  };
  if (!start(work)) answer(ApiError{ErrorCode::Overloaded, "Too many matches are moving.", 1s});
}

}  // namespace matchwood::serving
