#include "messenger.hpp"

#include "matchwood/protocol/packing.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxPendingRequests = 1024;

}  // namespace

bool Messenger::send(ServerConnection& connection, std::uint16_t type, const Word* value,
                     Client::RecordAnswer done, Instant now) {
  const MessageInfo& info = declarations_.schema()->messages[type];
  if (!info.fromClient) throw std::invalid_argument("only the server sends \"" + info.name() + '"');
  if (done && !info.reply)
    throw std::invalid_argument('"' + info.name() + "\" is no request, so it has no answer");
  if (done && requests_.size() == maxPendingRequests)
    return fail(std::move(done), "too many requests wait for answers");

  const EnvelopeHeader shown = snapshots_.header();
  MessageHeader head{MessageKind::Plain, type, shown.epoch, shown.tick};
  if (info.reply) {
    do {
      ++lastRequest_;
    } while (lastRequest_ == 0 || requests_.contains(lastRequest_));
    head.kind = MessageKind::Request;
    head.request = lastRequest_;
  }
  const transport::Bytes bytes = writeMessage(head, info, value, bytes_);
  // A request's sender hears of a lost connection through `done`.
  const bool queued = info.reliable
                          ? connection.sendReliable(bytes, done ? std::nullopt : std::optional{type})
                          : connection.sendUnreliable(bytes);
  if (!queued) return fail(std::move(done), "too much is waiting to be sent");
  if (done) requests_[head.request] = {std::move(done), now + requestTimeout_, *info.reply};
  return true;
}

bool Messenger::fail(Client::RecordAnswer done, const char* why) {
  if (done) events_.queue.add([body = std::move(done), why] { body(ApiError{ErrorCode::Unavailable, why}); });
  return false;
}

bool Messenger::receive(transport::Bytes bytes) {
  // Kept, since a callback that joins again lets go of it.
  const std::shared_ptr<const Schema> schema = declarations_.schema();
  const std::optional<GameMessage> message = readMessage(bytes);
  if (!message || message->header.type >= schema->messages.size()) return false;
  const MessageHeader& head = message->header;
  const MessageInfo& info = schema->messages[head.type];
  if (head.kind == MessageKind::Refusal) {
    takeRefusal(*message, info);
    return true;
  }
  if (snapshots_.isOfEarlierMatch(head.epoch)) return true;

  Record record{info};
  BitReader in{message->payload};
  if (!unpack(info.root, in, record.words().data())) return false;
  const bool sameEpoch = head.epoch == static_cast<std::uint16_t>(replica_.epoch());
  filterReferences(info.root, record.words().data(),
                   [&](NetId id) { return sameEpoch && replica_.refs().knows(id); });

  if (head.kind != MessageKind::Answer) {
    events_.message(record, widen(head.tick, snapshots_.newest().tick));
  } else if (const auto asked = requests_.find(head.request);
             asked != requests_.end() && asked->second.answerType == head.type) {
    requests_.extract(asked).mapped().done(&record);
  }
  return true;
}

void Messenger::takeRefusal(const GameMessage& refusal, const MessageInfo& info) {
  const std::string reason(refusal.payload.begin(), refusal.payload.end());
  if (const auto asked = requests_.extract(refusal.header.request)) {
    asked.mapped().done(ApiError{ErrorCode::Refused, reason});
  } else {
    events_.refused(info.name(), reason);
  }
}

void Messenger::expire(Instant now) {
  std::erase_if(requests_, [&](const auto& entry) {
    if (now < entry.second.expires) return false;
    fail(entry.second.done, "no answer came in time");
    return true;
  });
}

void Messenger::failAll(const char* why) {
  for (auto& [number, request] : std::exchange(requests_, {})) fail(std::move(request.done), why);
}

}  // namespace matchwood::client_detail
