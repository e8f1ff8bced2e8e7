// A server sends a client anything: schemas, greetings, snapshots, messages and socket frames. The client
// reads all that it is shown, through the replica, interpolation and prediction.
#include "honest.hpp"
#include "matchwood/client/interpolation.hpp"
#include "matchwood/client/prediction.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/transport/message_stream.hpp"

namespace matchwood::fuzz {
namespace {

/// The bits of an input's first byte.
struct ClientMode {
  static constexpr std::uint8_t typed = 1;     ///< It declares types, and predicts.
  static constexpr std::uint8_t welcomed = 2;  ///< Each connection starts with the game's true schema.
};

const Buffer& trueWelcome() {
  static const Buffer welcome = playHonestly({}).fromServer.welcome;
  return welcome;
}

/// The steps by which a large schema comes.
Buffer welcomeAfterPieces() {
  auto welcome = std::get<control::Welcome>(control::decode(trueWelcome()).value());
  transport::OutgoingMessages pieces;
  pieces.pushTransfer({.bytes = welcome.schema});
  transport::Channel from{transport::ChannelOptions{}}, to{transport::ChannelOptions{}};
  Buffer steps, room(maxEnvelopeBytes);
  while (pieces.feed(from)) {
    (void)from.beginPacket(startTime);
    to.readReliable(0, Bytes{room}.first(from.writeReliable(room)));
    addStep(steps, SessionStep::Reliable, to.nextMessage().value());
  }
  welcome.schema.clear();
  addStep(steps, SessionStep::Reliable, control::encode(welcome));
  return steps;
}

void readEveryField(const FieldView& view) {
  const FieldInfo& info = view.info();
  if (info.isNumber()) (void)view.number();
  if (info.kind == FieldKind::String || (info.kind == FieldKind::Int && !info.labels.empty())) {
    (void)std::string{view.text()};
  }
  if (info.kind == FieldKind::Entity) (void)view.entity();
  if (info.kind == FieldKind::Quaternion) (void)view.quaternion();
  if (info.kind == FieldKind::Blob) return (void)copyOf(view.bytes());
  if (info.kind == FieldKind::Variant) return readEveryField(view.held().value());
  expect(!info.hasKeys() || hasKeysInOrder(info, view.at()), "keys are in order");
  for (std::size_t index = 0; index < std::min<std::size_t>(view.size(), 64); ++index)
    readEveryField(view[index]);
}

void expectValid(const FieldView& view) {
  expect(isValid(view.info(), view.at()), "a value fits its schema");
  readEveryField(view);
}

class TrustingClient {
 public:
  explicit TrustingClient(std::uint8_t mode) {
    web_->join = [](const std::string&) {
      return HttpResponse{200, toJson(JoinReply{.matchId = "m", .ticket = "AAAA", .resume = "r"})};
    };
    web_->accept = [this, mode](Stream stream) {
      server_.emplace(std::move(stream), true, now_);
      if ((mode & ClientMode::welcomed) == 0) return;
      server_->apply(SessionStep::Stream, bytesOf(upgradeResponse));
      server_->apply(SessionStep::Reliable, trueWelcome());
    };
    if ((mode & ClientMode::typed) != 0) declareTypes();
    watch();
    client_.join({.match = "small"});
    client_.poll(now_);
  }

  void apply(SessionStep step, Bytes data) {
    if (step == SessionStep::Special) {
      // Long enough, at most, to lose the connection and resume.
      now_ += take<std::uint8_t>(data) * 2 * timestep;
    } else if (!server_->apply(step, data)) {
      return;
    }
    client_.poll(now_ += 2 * timestep);
    expect(shown_ == client_.replica().entities().size(), "each entity spawns and despawns once");
    for (const InterpolatedEntity* entity :
         view_.entities().last(std::min<std::size_t>(view_.entities().size(), 4))) {
      readComponents(*entity, readEveryField);
    }
    if (own_) (void)own_->shown<Body>();
  }

  [[nodiscard]] std::size_t snapshotsStored() const { return client_.replica().stats().stored; }

 private:
  void declareTypes() {
    client_.replica().replicate<Body>("body", bodyFields());
    client_.replica().replicate<Hoard>("hoard", every_type::hoardFields());
    for (const char* path : {"hoard.stacks", "hoard.marks", "hoard.names", "hoard.tiles"}) {
      client_.replica().onItem(path, [](const ReplicaEntity&, const ItemChange& change) {
        for (const auto& part : {change.key, std::optional{change.value}, change.previous}) {
          if (part) expectValid(*part);
        }
      });
    }
    client_.input<Steer>({field("dx", &Steer::dx), field("fire", &Steer::fire)});
    client_.setInput(Steer{1, true});
    own_.emplace(client_, [](Body& body, const Steer& steer, PredictionStep&) { body.at.x += steer.dx; });
  }

  void watch() {
    Replica& replica = client_.replica();
    replica.onSpawn([this](const ReplicaEntity& entity) {
      ++shown_;
      (void)entity.owner();
      (void)entity.parent();
      (void)entity.children();
      readComponents(entity, expectValid);
    });
    replica.onChange([](const ReplicaEntity& entity, const ComponentInfo& component) {
      if (const auto value = entity.find(component.name())) expectValid(*value);
    });
    replica.onDespawn([this](const ReplicaEntity&, DespawnReason) { --shown_; });
    client_.onMessage([](const Record& message, std::uint64_t) { expectValid(message.root()); });
    client_.onJoined([this](const control::Joined& joined) {
      expect(joined.tick < std::uint64_t{1} << 46, "a greeting's tick leaves room for arithmetic");
      sendEveryMessage();
    });
  }

  void sendEveryMessage() {
    if (client_.state() != ClientState::Playing) return;
    for (const MessageInfo& info : client_.schema()->messages) {
      if (!info.fromClient) continue;
      Client::RecordAnswer done = [](const Outcome<const Record*>& answer) {
        if (answer) expectValid((*answer)->root());
      };
      client_.sendRecord(Record{info}, info.reply ? done : nullptr);
    }
  }

  template <class Shown>
  void readComponents(const Shown& entity, void (*read)(const FieldView&)) const {
    for (std::size_t index = 0; index < client_.replica().schema()->components.size(); ++index) {
      if (const std::optional<FieldView> value = entity.find(index)) read(*value);
    }
    if (!own_) return;
    (void)entity.template tryGet<Body>();
    (void)entity.template tryGet<Hoard>();
  }

  Time now_ = startTime;
  std::size_t shown_ = 0;
  std::optional<Peer> server_;
  std::shared_ptr<Web> web_ = std::make_shared<Web>();
  Client client_{{.http = web_, .transport = TransportKind::WebSocket}};
  Interpolation view_{client_};
  std::optional<Prediction<Steer, Body>> own_;
};

std::vector<Buffer> clientSeeds() {
  std::vector<Buffer> seeds;
  const auto add = [&](std::uint8_t mode, const Buffer& steps, const Buffer& welcome = {}) {
    Buffer& seed = seeds.emplace_back(1, mode);
    if ((mode & ClientMode::welcomed) == 0) addStep(seed, SessionStep::Stream, bytesOf(upgradeResponse));
    seed.insert(seed.end(), welcome.begin(), welcome.end());
    seed.insert(seed.end(), steps.begin(), steps.end());
  };
  constexpr std::uint8_t both = ClientMode::typed | ClientMode::welcomed;
  const Transcript brief = playHonestly({.ticks = 12}).fromServer;
  Buffer welcome;
  addStep(welcome, SessionStep::Reliable, trueWelcome());
  add(0, brief.steps, welcome);
  add(ClientMode::typed, brief.steps, welcome);
  add(0, brief.payloads);
  add(0, brief.steps, welcomeAfterPieces());
  Buffer lateGreeting = brief.steps;
  addStep(lateGreeting, SessionStep::Reliable, control::encode(control::Joined{.tick = INT64_MAX}));
  add(both, lateGreeting);
  add(both, playHonestly({}).fromServer.steps);
  add(both, playHonestly({.ticks = 28, .moves = true}).fromServer.steps);
  add(ClientMode::welcomed, playHonestly({.match = "wide", .ticks = 16}).fromServer.steps);
  add(both, playHonestly({.match = "vault", .ticks = 32}).fromServer.steps);
  return seeds;
}

std::size_t runClient(Bytes input) {
  TrustingClient client{take<std::uint8_t>(input)};
  try {
    eachStep<SessionStep>(input, [&](SessionStep step, Bytes data) { client.apply(step, data); });
  } catch (const std::invalid_argument& error) {
    // The one way in which a server can make `poll` throw: by not offering what this client predicts.
    if (!std::string_view{error.what()}.ends_with("with predict()")) throw;
  }
  return client.snapshotsStored();
}

}  // namespace

const Target clientTarget{"client", clientSeeds, runClient};

}  // namespace matchwood::fuzz
