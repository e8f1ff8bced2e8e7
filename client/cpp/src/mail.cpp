// The game's messages, in both directions, and the requests that wait for answers.
#include "core.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxPendingRequests = 1024;

}  // namespace

bool Core::send(std::uint16_t type, const Word* value, Client::RecordAnswer done) {
  const auto fail = [&](const char* why) {
    if (done) deferred_.emplace_back([done, why] { done(ApiError{ErrorCode::Unavailable, why}); });
    return false;
  };
  if (state != ClientState::Playing) return fail("the client is not in a match");
  const MessageInfo& info = schema->messages[type];
  if (!info.fromClient) throw std::invalid_argument("only the server sends \"" + info.name() + '"');
  if (done && !info.reply)
    throw std::invalid_argument('"' + info.name() + "\" is no request, so it has no answer");
  if (done && requests_.size() == maxPendingRequests) return fail("too many requests wait for answers");

  MessageHeader head{MessageKind::Plain, type, header().epoch, header().tick};
  if (info.reply) {
    do {
      ++lastRequest_;
    } while (lastRequest_ == 0 || requests_.contains(lastRequest_));
    head.kind = MessageKind::Request;
    head.request = lastRequest_;
  }
  const transport::Bytes bytes = writeMessage(head, info, value, bytes_);
  // A request's sender hears of a lost connection through `done`.
  const bool queued = info.reliable ? wire->sendReliable(bytes, done ? std::nullopt : std::optional{type})
                                    : wire->unreliable.push(bytes);
  if (!queued) return fail("too much is waiting to be sent");
  if (done) requests_[head.request] = {std::move(done), now_ + options.requestTimeout, *info.reply};
  return true;
}

void Core::takeMessage(transport::Bytes bytes) {
  const std::optional<GameMessage> message = readMessage(bytes);
  if (!message || !clock || message->header.type >= schema->messages.size()) {
    ++stats_.malformed;
    return;
  }
  const MessageHeader& head = message->header;
  if (head.kind == MessageKind::Refusal) return takeRefusal(*message);
  const std::uint64_t epoch = widen(head.epoch, epoch_);
  if (epoch < session.epoch) return;  // an unreliable one, from the match before

  const std::shared_ptr<const Schema> kept = schema;
  const MessageInfo& info = kept->messages[head.type];
  Record record{info};
  BitReader in{message->payload};
  if (!unpack(info.root, in, record.words().data())) {
    ++stats_.malformed;
    return;
  }
  const bool sameEpoch = head.epoch == static_cast<std::uint16_t>(replica.epoch());
  filterReferences(info.root, record.words().data(),
                   [&](NetId id) { return sameEpoch && replica.refs().knows(id); });

  if (head.kind != MessageKind::Answer) return onMessage(record, widen(head.tick, snapshot.tick));
  const auto asked = requests_.find(head.request);
  if (asked != requests_.end() && asked->second.answerType == head.type)
    requests_.extract(asked).mapped().done(&record);
}

void Core::takeRefusal(const GameMessage& refusal) {
  const std::string reason(refusal.payload.begin(), refusal.payload.end());
  if (const auto asked = requests_.extract(refusal.header.request)) {
    asked.mapped().done(ApiError{ErrorCode::Refused, reason});
  } else {
    onRefused(std::string{schema->messages[refusal.header.type].name()}, reason);
  }
}

void Core::reportUnconfirmed(Wire& ended, const std::shared_ptr<const Schema>& names) {
  std::vector<std::uint16_t> types = ended.unconfirmed();
  if (types.empty()) return;
  deferred_.emplace_back([this, kept = names, lost = std::move(types)] {
    for (const std::uint16_t type : lost) {
      onRefused(std::string{kept->messages[type].name()},
                "the connection ended before the server confirmed it");
    }
  });
}

void Core::expireRequests() {
  std::erase_if(requests_, [this](const auto& entry) {
    if (now_ < entry.second.expires) return false;
    deferred_.emplace_back(
        [done = entry.second.done] { done(ApiError{ErrorCode::Unavailable, "no answer came in time"}); });
    return true;
  });
}

void Core::failRequests(const std::string& why) {
  for (auto& [number, request] : std::exchange(requests_, {})) {
    deferred_.emplace_back(
        [done = std::move(request.done), why] { done(ApiError{ErrorCode::Unavailable, why}); });
  }
}

}  // namespace matchwood::client_detail
