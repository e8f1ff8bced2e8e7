#include "honest.hpp"

namespace matchwood::fuzz {
namespace {

/// Takes one direction's payloads apart.
struct Scribe {
  void write(Bytes payload) {
    addStep(into->payloads, SessionStep::Payload, payload);
    Envelope envelope = reader.read(payload).value();
    stream.readReliable(0, envelope.reliable);
    while (const auto message = stream.nextMessage()) {
      const auto decoded = control::decode(*message);
      if (decoded && std::holds_alternative<control::Welcome>(*decoded)) {
        into->welcome = copyOf(*message);
      } else {
        addStep(into->steps, SessionStep::Reliable, *message);
      }
    }
    while (const auto message = UnreliableQueue::next(envelope.unreliable)) {
      addStep(into->steps, SessionStep::Unreliable, *message);
    }
    envelope.header.sequence = envelope.header.ack = envelope.header.ackBits = 0;
    addStep(into->steps, SessionStep::Packet, plainBytes(envelope.header), envelope.body);
  }

  Transcript* into;
  EnvelopeReader reader{};
  transport::Channel stream{transport::ChannelOptions{}};
};

class Tap final : public transport::Connection {
 public:
  Tap(std::shared_ptr<Connection> inner, HonestSession& session)
      : inner_(std::move(inner)), received_{&session.fromClient}, sent_{&session.fromServer} {}

  std::optional<transport::Payload> receive() override {
    const auto payload = inner_->receive();
    if (payload) received_.write(payload->bytes);
    return payload;
  }
  bool send(Bytes payload, Time now, transport::DatagramSink& out) override {
    sent_.write(payload);
    return inner_->send(payload, now, out);
  }
  void update(Time now, transport::DatagramSink& out) override { inner_->update(now, out); }
  void close(transport::DatagramSink& out) override { inner_->close(out); }
  [[nodiscard]] transport::ConnectionState state() const override { return inner_->state(); }
  [[nodiscard]] transport::Traffic traffic() const override { return inner_->traffic(); }

 private:
  std::shared_ptr<Connection> inner_;
  Scribe received_, sent_;
};

void act(Client& client, int tick) {
  const NetId seen = client.replica().entities().front()->id();
  Record& input = *client.inputRecord();
  input["dx"].set(tick % 3 == 0 ? 0 : 1);
  input["fire"].set(tick % 2);
  input["target"].setEntity(seen);
  if (tick % 6 != 0) return;

  Record cargo = client.newMessage("cargo");
  cargo["label"].setText("thé " + std::to_string(tick));
  cargo["weight"].set(tick);
  cargo["crates"].resize(2);
  cargo["crates"][1]["owner"].setEntity(seen);
  client.sendRecord(cargo);
  if (tick % 12 == 0) client.send(smallHoard());
  client.sendRecord(client.newMessage("ping"));
  Record question = client.newMessage("question");
  question["number"].setInteger(tick % 12 == 0 ? -1 : 1);
  client.sendRecord(question, [](const Outcome<const Record*>&) {});
}

}  // namespace

HonestSession playHonestly(const HonestPlan& plan) {
  HonestSession session;
  Venue venue{plan.host};
  JoinReply reply;
  const auto web = std::make_shared<Web>();
  web->join = [&](const std::string& json) {
    reply = *venue.reserve(*parseJoinOptions(json));
    return HttpResponse{200, toJson(reply)};
  };
  web->accept = [&](Stream stream) {
    stream->write(bytesOf(upgradeResponse));
    venue.connect(reply.ticket, std::make_shared<Tap>(venue.socketOn(std::move(stream)), session));
  };
  Client client{{.http = web, .transport = TransportKind::WebSocket, .predicts = true}};
  client.message<Hoard>("hoard", every_type::hoardFields());
  bool hadStream = false;
  client.replica().onSpawn([&](const ReplicaEntity& entity) {
    const std::optional<FieldView> hoard = entity.find("hoard");
    hadStream = hadStream || (hoard && (*hoard)["blob"].size() > maxEnvelopeBytes);
  });
  client.join({.match = plan.match, .name = "Zoë", .profile = {{"skin", "2"}}});
  for (int tick = 0; tick < plan.ticks; ++tick) {
    client.poll(venue.now);
    if (!client.replica().entities().empty()) act(client, tick);
    if (plan.moves && tick == plan.ticks / 2) client.move({.match = "small", .mode = JoinMode::Create});
    venue.tick();
  }
  expect(client.replica().synced(), "an honest client gets the match's state");
  expect(hadStream == (plan.match == "vault"), "a vault's large hoard is streamed");
  (void)venue.host.close(client.session().matchId, "over");
  venue.tick();
  return session;
}

}  // namespace matchwood::fuzz
