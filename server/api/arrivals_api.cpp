#include "api/arrivals_api.hpp"

#include <matchwood/support/periodic.hpp>

#include "api/common.hpp"
#include "host/passages.hpp"
#include "journal/arrival.hpp"

namespace matchwood::serving {
namespace {

constexpr std::size_t maxIncoming = 256;
/// Since the answer to its last call. The other server has then stopped, or lost the way here.
constexpr std::chrono::seconds arrivalPatience{10};

const std::string& arrivalIdIn(const HttpRequest& request) {
  const std::string& id = request.parts.at("id");
  if (!recording::isPlainId(id))
    throw HttpError{400, "bad_request", "A move's id is up to 64 small letters and digits."};
  return id;
}

std::string queryIn(const HttpRequest& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found != request.query.end() ? found->second : "";
}

}  // namespace

struct ArrivalsApi::Incoming {
  Incoming(const std::shared_ptr<recording::Desk>& desk, const std::string& id, std::string_view summary)
      : arrival(desk, id, summary) {}

  recording::Arrival arrival;
  std::mutex appending;
  std::atomic<Time> idleSince{Time::clock::now()};
  /// The host's, and shared with its tasks, which must not close the file.
  std::shared_ptr<hosting::MatchNumber> number = std::make_shared<hosting::MatchNumber>();
};

ArrivalsApi::ArrivalsApi(TickLoop& loop)
    : loop_(loop), sweeper_(repeatEvery(std::chrono::seconds{1}, [this] {
        std::vector<std::string> idle;
        {
          const std::scoped_lock lock{mutex_};
          for (const auto& [id, incoming] : incoming_) {
            if (incoming->idleSince.load() < Time::clock::now() - arrivalPatience) idle.push_back(id);
          }
        }
        for (const std::string& id : idle) abandon(id);
      })) {}

std::shared_ptr<ArrivalsApi::Incoming> ArrivalsApi::find(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto found = incoming_.find(id);
  return found != incoming_.end() ? found->second : nullptr;
}

void ArrivalsApi::abandon(const std::string& id) {
  std::unique_lock lock{mutex_};
  const auto incoming = incoming_.extract(id);
  lock.unlock();
  if (!incoming) return;
  postSurely(loop_.mailbox(), [number = incoming.mapped()->number](Host& host, Time now) {
    host.passages().refuse(*number);
    host.settle(now);
  });
}

void ArrivalsApi::begin(const HttpRequest& request, const HttpReply& reply) {
  const std::string& id = arrivalIdIn(request);
  if (loop_.monitor().draining) throw HttpError{503, "draining", "The server is stopping."};
  const std::scoped_lock lock{mutex_};
  if (incoming_.size() >= maxIncoming) throw HttpError{503, "overloaded", "Too many matches are arriving."};
  try {
    if (!incoming_.contains(id))
      incoming_[id] = std::make_shared<Incoming>(loop_.state().store().desk(), id, request.body);
  } catch (const std::runtime_error& error) {
    throw HttpError{409, "conflict", error.what()};
  }
  reply(okResponse);
}

void ArrivalsApi::append(const HttpRequest& request, const HttpReply& reply) {
  const std::shared_ptr<Incoming> incoming = find(arrivalIdIn(request));
  if (!incoming) throw HttpError{404, "not_found", "No move has that id."};
  const std::scoped_lock lock{incoming->appending};
  recording::Arrival& arrival = incoming->arrival;
  if (queryIn(request, "offset") != std::to_string(arrival.size()))
    throw HttpError{409, "conflict", "Those are not the next bytes."};
  const bool isFirst = !arrival.match();
  try {
    arrival.append(request.body, queryIn(request, "last") == "true");
  } catch (const std::runtime_error& error) {
    throw HttpError{409, "conflict", error.what()};
  }
  const Answer<std::monostate> answer = [reply, idle = std::weak_ptr{incoming}](Outcome<> outcome) {
    reply([idle, held = std::move(outcome)] {
      if (const auto still = idle.lock()) still->idleSince = Time::clock::now();
      return valueOrThrow(held), okResponse();
    });
  };
  // Should the caller have gone, nothing renders the answer.
  incoming->idleSince = Time::clock::now() + std::chrono::minutes{2};
  postOrRefuse(
      loop_.mailbox(), Mailbox::Lane::Operator,
      [answer, isFirst, match = arrival.match(), number = incoming->number](Host& host, Time /*now*/) {
        if (isFirst) {
          const Outcome<hosting::MatchNumber> arrived = host.passages().arrive(match);
          if (!arrived) return answer(arrived.error());
          *number = *arrived;
        }
        host.passages().catchUp(*number, answer);
      });
}

void ArrivalsApi::commit(const HttpRequest& request, const HttpReply& reply) {
  const std::string& id = arrivalIdIn(request);
  const std::shared_ptr<Incoming> incoming = find(id);
  askHost(
      loop_.mailbox(), Mailbox::Lane::Operator, reply,
      [number = incoming ? incoming->number : nullptr](Host& host, Time /*now*/) {
        return number && host.passages().isPrepared(*number);
      },
      [this, id](bool isPrepared) { return jsonResponse({{"taken", decide(id, isPrepared)}}); });
}

bool ArrivalsApi::decide(const std::string& id, bool isPrepared) {
  const std::scoped_lock lock{mutex_};
  const auto entry = incoming_.extract(id);
  if (!entry)
    return committed_.contains(id) || recording::Arrival::isRemembered(*loop_.state().store().desk(), id);
  try {
    if (isPrepared) entry.mapped()->arrival.commit();
  } catch (const std::runtime_error&) {
    isPrepared = false;
  }
  if (isPrepared) committed_.insert(id);
  postSurely(loop_.mailbox(), [isPrepared, number = entry.mapped()->number](Host& host, Time now) {
    isPrepared ? host.passages().admit(*number) : host.passages().refuse(*number);
    host.settle(now);
  });
  return isPrepared;
}

void ArrivalsApi::forget(const HttpRequest& request, const HttpReply& reply) {
  const std::string& id = arrivalIdIn(request);
  abandon(id);
  const std::scoped_lock lock{mutex_};
  committed_.erase(id);
  recording::Arrival::forget(*loop_.state().store().desk(), id);
  reply(okResponse);
}

}  // namespace matchwood::serving
