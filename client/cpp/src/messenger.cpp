#include "messenger.hpp"

#include <cstring>

#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/transport/secrets.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxPendingRequests = 1024;
constexpr std::size_t maxQueuedBytes = 16'000'000;
/// More than this takes over a round trip to send.
constexpr std::size_t uploadBytes = 32'768;
/// The topic of a message that is not the game's, or whose sender hears of its fate in another way.
constexpr std::uint32_t untoldTopic = 1U << 16;
/// A longer gap between packets is an outage or a pause.
constexpr std::chrono::seconds longestGap{1};
constexpr const char* outdated = "the server has changed, and no longer takes this message";

}  // namespace

void Messenger::startAfresh() {
  streams_ = std::make_shared<MessageStreams>();
  streams_->id = std::bit_cast<std::uint32_t>(transport::randomBytes<sizeof(std::uint32_t)>());
}

void Messenger::take(const control::Welcome& welcome, const Schema* written, Instant now) {
  if (!streams_->began) streams_->began = now;
  lastHeard_ = now;  // so that not even a short outage counts against a request
  if (!streams_->out.rewind({welcome.received})) {
    giveUp(*streams_, written);
    streams_->out.restart(welcome.received);
  }
  if (written && written != declarations_.schema().get()) readdress(*written, welcome.received);
  if (requests_.empty() && streams_->out.queuedBytes() == 0) lastRequest_ = welcome.lastRequest;
}

void Messenger::readdress(const Schema& written, std::uint64_t serversCount) {
  const Schema& schema = *declarations_.schema();
  const transport::OutgoingMessages before = std::exchange(streams_->out, {});
  streams_->out.restart(serversCount);
  for (const transport::StreamMessage& message : before.queued()) {
    const std::optional<GameMessage> game = readMessage(message.bytes);
    if (!game) {
      streams_->out.push(message);
    } else if (const std::optional<std::uint16_t> type =
                   findAlike(schema, written.messages[game->header.type])) {
      bytes_.assign(message.bytes.begin(), message.bytes.end());
      std::memcpy(&bytes_[sizeof(MessageKind)], &*type, sizeof *type);
      streams_->out.push({bytes_, message.topic == untoldTopic ? untoldTopic : *type, nullptr});
    } else if (message.topic != untoldTopic) {
      refuseOutdated(written.messages[game->header.type].name(), {});
    } else if (auto asked = requests_.extract(game->header.request)) {
      fail(std::move(asked.mapped().done), outdated);
    }
  }
  // The server has had the other requests, and may answer them even if their fields have changed.
  for (auto& [number, request] : std::exchange(requests_, {})) {
    const std::optional<std::size_t> type = findType(schema.messages, written.messages[request.type].name());
    if (type && schema.messages[*type].reply) {
      requests_[number] = {std::move(request.done), request.expires, static_cast<std::uint16_t>(*type)};
    } else {
      fail(std::move(request.done), outdated);
    }
  }
}

bool Messenger::refuseOutdated(std::string name, Client::RecordAnswer done) {
  if (!done) events_.queue.add([this, type = std::move(name)] { events_.refused(type, outdated); });
  return fail(std::move(done), outdated);
}

std::function<void()> Messenger::reportOfUnconfirmed() {
  return [this, streams = streams_, schema = declarations_.schema()] { giveUp(*streams, schema.get()); };
}

void Messenger::giveUp(MessageStreams& streams, const Schema* written) {
  for (const transport::StreamMessage& message : streams.out.queued()) {
    if (message.topic == untoldTopic) continue;
    events_.queue.add([this, name = written->messages[message.topic].name()] {
      events_.refused(name, "the session ended before the server confirmed it");
    });
  }
  streams.out = {};
}

bool Messenger::push(transport::Bytes message, std::uint32_t topic) {
  if (streams_->out.queuedBytes() + message.size() > maxQueuedBytes) return false;
  streams_->out.push({message, topic, nullptr});
  return true;
}

bool Messenger::send(const control::Message& message) { return push(control::encode(message), untoldTopic); }

bool Messenger::send(ServerConnection* connection, std::uint16_t type, ValueAt value,
                     Client::RecordAnswer done, Instant now) {
  const MessageInfo& info = declarations_.schema()->messages[type];
  if (!info.fromClient) throw std::invalid_argument("only the server sends \"" + info.name() + '"');
  if (done && !info.reply)
    throw std::invalid_argument('"' + info.name() + "\" is no request, so it has no answer");
  if (done && requests_.size() == maxPendingRequests)
    return fail(std::move(done), "too many requests wait for answers");

  const EnvelopeHeader shown = snapshots_.header();
  MessageHeader head{MessageKind::Plain, type, shown.epoch, shown.tick};
  head.sentMs = static_cast<std::uint32_t>(
      std::chrono::floor<std::chrono::milliseconds>(now - *streams_->began).count());
  if (info.reply) {
    do {
      ++lastRequest_;
    } while (lastRequest_ == 0 || requests_.contains(lastRequest_));
    head.kind = MessageKind::Request;
    head.request = lastRequest_;
  }
  const transport::Bytes bytes = writeMessage(head, info, value, bytes_);
  const bool queued = info.reliable ? push(bytes, done ? untoldTopic : type)
                                    : connection && connection->sendUnreliable(bytes);
  if (!queued) return fail(std::move(done), "too much is waiting to be sent");
  if (!done) return true;
  // The next packet counts the time since the last, of which this much was before the request.
  const transport::Duration before = std::min<transport::Duration>(now - lastHeard_, longestGap);
  requests_[head.request] = {std::move(done), timeHeard_ + before + requestTimeout_, type};
  return true;
}

bool Messenger::fail(Client::RecordAnswer done, const char* why) {
  if (done) events_.queue.add([body = std::move(done), why] { body(ApiError{ErrorCode::Unavailable, why}); });
  return false;
}

bool Messenger::receive(transport::Bytes bytes, bool reliable) {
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
  if (!reliable && snapshots_.isOfEarlierMatch(head.epoch)) return true;

  ReceivedMessage arrived{schema, Record{info}, widen(head.tick, snapshots_.newest().tick), {}};
  if (received_.use_count() == 1) {
    *received_ = std::move(arrived);
  } else {
    received_ = std::make_shared<ReceivedMessage>(std::move(arrived));
  }
  const std::shared_ptr<ReceivedMessage> received = received_;
  BitReader in{message->payload};
  if (!unpack(info.root, in, received->value.root().data())) return false;
  std::optional<EntityCopies> named =
      replica_.readCopies(message->payload.last(in.bitsLeft() / 8), received->tick);
  if (!named) return false;
  received->named = std::move(*named);

  const auto handOver = [&] {
    bool readable = true;
    mapReferences(info.root, received->value.root().data(), [&](NetId id) {
      const bool known = replica_.refs().knows(id);
      readable = readable && known;
      return known ? id : NetId::None;
    });
    // An unreliable message may have had no room for a copy. It then counts as lost.
    if (!readable && !reliable && replica_.schema()) return;
    if (head.kind != MessageKind::Answer) return events_.message(received);
    const auto asked = requests_.find(head.request);
    if (asked == requests_.end() || schema->messages[asked->second.type].reply != head.type) return;
    events_.errors.shield([&] { requests_.extract(asked).mapped().done(&received->value); });
  };
  replica_.withCopies(received->named, std::ref(handOver));
  return true;
}

void Messenger::takeRefusal(const GameMessage& refusal, const MessageInfo& info) {
  const std::string reason(refusal.payload.begin(), refusal.payload.end());
  if (const auto asked = requests_.extract(refusal.header.request)) {
    events_.errors.shield([&] { asked.mapped().done(ApiError{ErrorCode::Refused, reason}); });
  } else {
    events_.refused(info.name(), reason);
  }
}

void Messenger::heardFromServer(Instant now) {
  const transport::Duration gap = now - std::exchange(lastHeard_, now);
  if (requests_.empty() || gap > longestGap) return;
  const bool inTransfer =
      streams_->in.position().partialBytes > 0 || streams_->out.queuedBytes() > uploadBytes;
  if (inTransfer) return;
  timeHeard_ += gap;
  std::erase_if(requests_, [&](const auto& entry) {
    if (timeHeard_ < entry.second.expires) return false;
    fail(entry.second.done, "no answer came in time");
    return true;
  });
}

void Messenger::failAll(const char* why) {
  for (auto& [number, request] : std::exchange(requests_, {})) fail(std::move(request.done), why);
}

}  // namespace matchwood::client_detail
