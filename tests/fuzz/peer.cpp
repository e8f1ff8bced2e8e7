#include "peer.hpp"

#include <utility>

namespace matchwood::fuzz {
namespace {

class PipeEnd final : public transport::ByteStream {
 public:
  PipeEnd(std::shared_ptr<Buffer> in, std::shared_ptr<Buffer> out)
      : in_(std::move(in)), out_(std::move(out)) {}

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (in_->empty() && in_.use_count() == 1) return std::nullopt;
    const auto size = std::min(std::ssize(into), std::ssize(*in_));
    std::copy_n(in_->begin(), size, into.begin());
    in_->erase(in_->begin(), in_->begin() + size);
    return size;
  }
  std::optional<std::size_t> write(Bytes bytes) override {
    if (!std::exchange(dropsNextWrite, false)) out_->insert(out_->end(), bytes.begin(), bytes.end());
    return bytes.size();
  }

  bool dropsNextWrite = false;

 private:
  std::shared_ptr<Buffer> in_, out_;
};

struct Answered final : HttpCall {
  explicit Answered(HttpResponse given) : response(std::move(given)) {}
  std::optional<HttpResponse> poll(Time /*now*/) override { return response; }
  HttpResponse response;
};

}  // namespace

std::pair<Stream, Stream> makePipe() {
  const auto up = std::make_shared<Buffer>(), down = std::make_shared<Buffer>();
  return {std::make_unique<PipeEnd>(up, down), std::make_unique<PipeEnd>(down, up)};
}

Peer::Peer(Stream stream, bool server, const Time& now)
    : now_(&now),
      stream_(stream.get()),
      socket_(std::move(stream),
              {.server = server, .maxReadBytes = 1 << 20, .clock = [&now] { return now; }}) {}

bool Peer::apply(SessionStep step, Bytes data) {
  acknowledge();
  switch (step) {
    case SessionStep::Packet:
      sendPacket(data);
      return true;
    case SessionStep::Reliable:
      (void)channel_.sendMessage(data);
      return false;
    case SessionStep::Unreliable:
      (void)unreliable_.push(data);
      return false;
    case SessionStep::Payload:
      sendPayload(data);
      return true;
    case SessionStep::Stream:
      if (isOpen()) stream_->write(data);
      return true;
    default:
      return false;
  }
}

void Peer::acknowledge() {
  while (const auto payload = socket_.receive()) {
    const std::optional<Envelope> envelope = reader_.read(payload->bytes);
    expect(envelope.has_value(), "whatever it is told, the product sends valid envelopes");
    const EnvelopeHeader& header = envelope->header;
    channel_.acknowledge(channel_.receive({header.sequence, header.ack, header.ackBits}, *now_).sequence);
  }
}

void Peer::sendPacket(Bytes data) {
  constexpr std::size_t partBytes = maxEnvelopeBytes - maxEnvelopeOverhead;
  const auto given = take<EnvelopeHeader>(data);
  Envelope envelope{.header = given, .body = data.first(std::min(data.size(), partBytes))};
  do {
    const transport::PacketHeader numbers = channel_.beginPacket(*now_).header;
    envelope.header.sequence = given.sequence ^ numbers.sequence;
    envelope.header.ack = given.ack ^ numbers.ack;
    envelope.header.ackBits = given.ackBits ^ numbers.ackBits;
    envelope.unreliable = unreliable_.take(partBytes - envelope.body.size());
    Buffer room(partBytes - envelope.body.size() - envelope.unreliable.size());
    envelope.reliable = Bytes{room}.first(channel_.writeReliable(room));
    sendPayload(writer_.write(envelope));
    envelope = {.header = {.epoch = given.epoch}};
  } while (channel_.reliableDue(*now_));
}

void Peer::sendPayload(Bytes payload) {
  if (!payload.empty() && payload.size() <= transport::maxPayloadBytes)
    socket_.send(payload, *now_, nowhere_);
}

std::unique_ptr<HttpCall> Web::post(const std::string& /*url*/, std::string json) {
  return std::make_unique<Answered>(join(json));
}

Stream Web::connect(const std::string& /*url*/) {
  auto [near, far] = makePipe();
  static_cast<PipeEnd&>(*near).dropsNextWrite = true;
  accept(std::move(far));
  return std::move(near);
}

}  // namespace matchwood::fuzz
