#include "client/scripted_server.hpp"

#include <deque>

#include "matchwood/protocol/packing.hpp"
#include "matchwood/replication/riders.hpp"
#include "matchwood/server/match_stage.hpp"
#include "matchwood/transport/secrets.hpp"

namespace carts {
namespace {

namespace transport = mw::transport;
using namespace std::chrono_literals;
using ByteQueue = std::shared_ptr<std::deque<std::uint8_t>>;

constexpr mw::PlayerId player{1};
constexpr std::uint32_t usualInterval = 2;
constexpr auto keepAlive = 250ms;

struct Note {
  std::uint8_t n = 0;
};
struct Naming {
  mw::NetId n{};
};
struct Tiles {
  std::uint8_t n = 0;
  std::string tiles;
};

constexpr std::uint32_t levelBytes = 2400;
constexpr std::uint32_t controlTopic = 1U << 16;

const std::string home = "http://scripted";

mw::GameTypes gameTypesOf(bool rebuilt) {
  mw::GameTypes made;
  const auto addPellet = [&] { made.replicate<Pellet>("pellet", {mw::field("serial", &Pellet::serial)}); };
  if (rebuilt) addPellet();
  made.replicate<Cart>("cart", {mw::field("x", &Cart::x).range(-9999, 9999).step(rebuilt ? 0.125 : 0.25),
                                mw::field("shots", &Cart::shots)});
  if (!rebuilt) addPellet();
  made.predict<Cart>();
  return made;
}

mw::GameTypes stageTypes() {
  mw::Game game{"carts"};
  game.replicate<Spot>("spot", {mw::field("x", &Spot::x).range(-999, 999).step(0.01),
                                mw::field("y", &Spot::y).range(-999, 999).step(0.01),
                                mw::field("heading", &Spot::heading).angle()});
  game.replicate<Raft>("raft");
  game.predict<Spot>();
  mw::declareStage<Spot>(game);
  game.input<Push>("push", {mw::field("dx", &Push::dx).range(-1, 1)});
  mw::shareInput<Push>(game, {mw::field("dx", &Push::dx).range(-1, 1)});
  return static_cast<const mw::GameTypes&>(game);
}

/// A raft that drifts and is steered, and a walker that boards it by firing and leaves it by walking back.
class Crossing final : mw::attaching::Riders {
 public:
  Crossing(mw::World& world, const mw::GameTypes& types)
      : raft(world.spawn(Spot{0, 2}, Raft{}, Push{})),
        world_(world),
        walker_(world.spawn(Spot{}, mw::Attachment{}, mw::Owner{player})),
        shape_(mw::attaching::Shape::in(types.components()).value()) {}

  void step(std::uint64_t tick, const Push& push) {
    if (Spot* spot = world_.tryGet<Spot>(raft)) {
      Push& rudder = world_.get<Push>(raft);
      if (world_.has<mw::Owner>(raft)) rudder = push;
      spot->x += tick % 2 == 0 ? 0.125F : 0.25F;
      spot->heading += static_cast<float>(rudder.dx) / 64;
    }
    carry(walker_);
    world_.get<Spot>(walker_).y += static_cast<float>(push.dx) / 16;
    if (push.fire || push.dx < 0) attach(walker_, push.fire ? raft : mw::Entity{}, {});
    carry(walker_);
  }

  mw::Entity raft;

 private:
  using Place = mw::attaching::Place;
  [[nodiscard]] const mw::attaching::Shape& shape() const override { return shape_; }
  std::optional<Place> readPlace(mw::Entity entity) override {
    const Spot* spot = world_.tryGet<Spot>(entity);
    return spot ? std::optional{Place{{spot->x, spot->y, 0}, shape_.facingOf(spot->heading)}} : std::nullopt;
  }
  std::optional<mw::Attachment> readAttachment(mw::Entity entity) override {
    return entity == walker_ ? std::optional{world_.get<mw::Attachment>(entity)} : std::nullopt;
  }
  [[nodiscard]] bool moves(mw::Entity /*entity*/) const override { return true; }
  void writePlace(mw::Entity entity, const Place& place) override {
    const mw::Vec3 at = poseOf(place).at;
    world_.get<Spot>(entity) = {at.x, at.y, static_cast<float>(shape_.angleOf(place.facing))};
  }
  void writeAttachment(mw::Entity entity, const mw::Attachment& held) override {
    world_.get<mw::Attachment>(entity) = held;
  }
  void lostBase(mw::Entity entity) override { writeAttachment(entity, {}); }

  mw::World& world_;
  mw::Entity walker_;
  mw::attaching::Shape shape_;
};

/// The next build has a message ahead of all the others, and a wider request.
mw::Schema schemaOf(const mw::GameTypes& types, bool rebuilt, bool breaking) {
  const auto note = [](const char* name) {
    return mw::describe(mw::declare<Note>(name, {mw::field("n", &Note::n)}));
  };
  const mw::Fields<Push> push{mw::field("dx", &Push::dx).range(-1, 1),
                              mw::field(breaking ? "brake" : "fire", &Push::fire)};
  mw::Schema result{.game = "carts", .components = types.components()};
  result.inputs.push_back(mw::describe(mw::declare<Push>("push", push)));
  if (rebuilt) result.messages.push_back({note("wave"), true, false});
  result.messages.push_back({note("say"), true, false});
  result.messages.push_back({note("news"), false, true});
  result.messages.push_back({note("blip"), false, true, false});
  const mw::Fields<Tiles> order{mw::field("n", &Tiles::n), mw::field("wish", &Tiles::tiles).maxBytes(8)};
  result.messages.push_back({rebuilt ? mw::describe(mw::declare<Tiles>("buy", order)) : note("buy"), true,
                             false, true, static_cast<std::uint16_t>(result.messages.size() + 1)});
  result.messages.push_back({note("buy_reply"), false, true});
  const mw::Fields<Tiles> level{mw::field("n", &Tiles::n),
                                mw::field("tiles", &Tiles::tiles).maxBytes(levelBytes)};
  result.messages.push_back(
      {mw::describe(mw::declare<Naming>("boom", {mw::field("n", &Naming::n)})), false, true});
  result.messages.push_back({mw::describe(mw::declare<Tiles>("level", level)), false, true});
  return result;
}

/// Nothing for the server of the client's options.
std::string describePlace(const std::string& url) {
  const std::string server = url.substr(0, url.find("/v1/"));
  return server == home ? "" : " at " + server;
}

/// One end of a stream, which has ended once the other end is gone and all is read.
class PipeEnd final : public transport::ByteStream {
 public:
  PipeEnd(ByteQueue in, ByteQueue out) : in_(std::move(in)), out_(std::move(out)) {}

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (in_->empty() && in_.use_count() == 1) return std::nullopt;
    const std::size_t count = std::min(into.size(), in_->size());
    std::copy_n(in_->begin(), count, into.begin());
    in_->erase(in_->begin(), in_->begin() + static_cast<std::ptrdiff_t>(count));
    return count;
  }
  std::optional<std::size_t> write(transport::Bytes bytes) override {
    out_->insert(out_->end(), bytes.begin(), bytes.end());
    return bytes.size();
  }
  /// Discards what has come, and says whether there was any.
  bool skip() { return !std::exchange(*in_, {}).empty(); }

 private:
  ByteQueue in_, out_;
};

struct NoSink final : transport::DatagramSink {
  void send(const transport::Datagram& /*unused*/) override {}
};

std::string describeJoin(const std::string& json) {
  const mw::JoinOptions options = *mw::parseJoinOptions(json);
  const std::string leaves =
      options.leaves.empty() ? "" : ", leaving " + std::to_string(options.leaves.size());
  return (options.resume.empty() ? options.match : "with " + options.resume) + leaves;
}

}  // namespace

struct ScriptedServer::Build {
  explicit Build(bool rebuilt = false, bool breaking = false)
      : types(gameTypesOf(rebuilt)), schema(schemaOf(types, rebuilt, breaking)), firstType(rebuilt ? 1 : 0) {}

  [[nodiscard]] std::uint16_t numberOf(MessageType type) const { return firstType + type; }

  mw::GameTypes types;
  mw::Schema schema;
  std::uint16_t firstType;
  std::uint64_t digest = (std::uint64_t{1} << 53U) - 1;
};

struct ScriptedServer::Match {
  explicit Match(const mw::GameTypes& types) : replicator(*world, types) {
    root.mount().check();
    world->mount().check();
    if (types.registry().findComponent(typeid(Spot))) crossing.emplace(*world, types);
    cart = world->spawn(Cart{}, mw::Owner{player});
  }

  mw::World root;
  std::shared_ptr<mw::World> world = root.createScene("match");
  mw::Replicator replicator;
  mw::Entity cart, pellet;
  std::optional<Crossing> crossing;
  mw::control::Status status;
  std::uint64_t tick = 100;
  double ticksDue = 0;
};

struct ScriptedServer::Peer {
  std::unique_ptr<PipeEnd> handshaking;
  std::optional<transport::WebSocketConnection> socket;
  transport::Channel channel;
  mw::UnreliableQueue unreliable;
  mw::Viewer* viewer = nullptr;
  mw::InputRing inputs;
  std::uint64_t applied = 0;
  std::optional<int> lead;
  std::chrono::milliseconds lastSent{0};
  std::optional<mw::control::Joined> greeting;  // of a resume, until the hello says what it goes ahead of
  bool predicts = false, owesAck = false, deaf = false, mute = false;
  bool resumes = false, welcomed = false, heardHello = false;
};

ScriptedServer::ScriptedServer() : build_(std::make_unique<Build>()) {}
ScriptedServer::~ScriptedServer() = default;

const mw::Schema& ScriptedServer::schema() const { return build_->schema; }

void ScriptedServer::rebuild(bool breaking) {
  const std::uint64_t tick = std::exchange(match_, nullptr)->tick;
  const std::uint64_t digest = build_->digest - 1;
  build_ = std::make_unique<Build>(true, breaking);
  build_->digest = digest;
  match_ = std::make_unique<Match>(build_->types);
  match_->tick = tick;
  epoch_ += 300;
}

void ScriptedServer::startAgain() {
  match_.reset();
  epoch_ = 0;
}

std::unique_ptr<mw::HttpCall> ScriptedServer::post(const std::string& url, std::string json) {
  struct Call final : mw::HttpCall {
    std::optional<mw::HttpResponse> poll(transport::Time /*now*/) override { return *response; }
    std::shared_ptr<std::optional<mw::HttpResponse>> response =
        std::make_shared<std::optional<mw::HttpResponse>>();
  };
  read();
  auto call = std::make_unique<Call>();
  if (url.ends_with("/v1/leave")) {
    heard_.push_back("leave of " + std::to_string(mw::parseLeaves(json)->size()) + describePlace(url));
    *call->response = {200, "{}"};
    return call;
  }
  heard_.push_back("join " + describeJoin(json) + describePlace(url));
  resuming_ = !mw::parseJoinOptions(json)->resume.empty();
  response_ = call->response;
  return call;
}

std::unique_ptr<transport::ByteStream> ScriptedServer::connect(const std::string& url) {
  read();
  heard_.push_back("connect" + describePlace(url));
  const ByteQueue up = std::make_shared<ByteQueue::element_type>();
  const ByteQueue down = std::make_shared<ByteQueue::element_type>();
  peer_ = std::make_unique<Peer>();
  peer_->handshaking = std::make_unique<PipeEnd>(up, down);
  peer_->lastSent = elapsed_;
  peer_->resumes = std::exchange(resuming_, false);
  if (!peer_->resumes) seat_ = {};
  return std::make_unique<PipeEnd>(down, up);
}

void ScriptedServer::record(std::chrono::milliseconds time, const std::string& text) {
  recording_ += std::to_string(time.count()) + ' ' + text + '\n';
}

void ScriptedServer::reply(std::optional<mw::ErrorCode> error, const std::string& url) {
  mw::HttpResponse& response = response_->emplace();
  response.status = error ? httpStatus(*error) : 200;
  response.body =
      error ? toJson(mw::ApiError{*error, "no", {}, url})
            : toJson(mw::JoinReply{
                  .matchId = "m", .ticket = "AAAA", .resume = "secret" + std::to_string(++secrets_)});
  record(elapsed_ + frame, "reply " + std::to_string(response.status) + ' ' + response.body);
}

void ScriptedServer::welcome() {
  const mw::control::Welcome welcome{.ticksPerSecond = ticksPerSecond,
                                     .schema = encodeSchema(schema()),
                                     .received = seat_.in.position().messages,
                                     .lastRequest = seat_.lastRequest,
                                     .schemaDigest = build_->digest};
  if (std::exchange(peer_->welcomed, true)) return send(welcome);
  std::ignore = peer_->channel.sendMessage(mw::control::encode(welcome));
}

void ScriptedServer::greet(mw::control::Joined joined) {
  joined.reconcile = joined.resumed && match_;
  if (!joined.reconcile) match_ = std::make_unique<Match>(build_->types);
  match_->status = {joined.state};
  peer_->viewer = &match_->replicator.addViewer({.player = player, .epoch = ++epoch_});
  peer_->inputs = mw::InputRing{schema().inputs[0]};
  peer_->applied = 0;
  joined.matchId = joined.match;
  if (!blanksSecrets_) {
    joined.resume = "secret" + std::to_string(++secrets_);
    joined.code = "code of " + joined.match;
  }
  joined.player = player;
  joined.epoch = epoch_;
  joined.tick = match_->tick;
  joined.snapshotInterval = usualInterval;
  joined.input = joined.input.value_or(0);
  if (!peer_->resumes || peer_->heardHello) return send(joined);
  peer_->greeting = joined;
}

void ScriptedServer::send(const mw::control::Message& message) {
  seat_.out.pushBarrier({encode(message), controlTopic});
}

mw::MessageHeader ScriptedServer::headerOf(mw::MessageKind kind, MessageType type,
                                           std::uint16_t request) const {
  return {kind, build_->numberOf(type), static_cast<std::uint16_t>(epoch_),
          static_cast<std::uint32_t>(match_ ? match_->tick : 0), request};
}

void ScriptedServer::send(mw::MessageKind kind, MessageType type, std::uint16_t request, std::uint8_t n) {
  const mw::MessageInfo& info = schema().messages[build_->numberOf(type)];
  mw::Record value{info};
  value.words()[0] = n;
  if (type == Level) value["tiles"].setText(std::string(levelBytes, '.'));
  std::vector<std::uint8_t> buffer;
  const mw::MessageHeader head = headerOf(kind, type, request);
  const transport::Bytes bytes = kind == mw::MessageKind::Refusal
                                     ? writeRefusal(head, "not now", buffer)
                                     : writeMessage(head, info, value.root().at(), buffer);
  if (type == Level) return seat_.out.pushTransfer({bytes, type});
  if (info.reliable) return seat_.out.push({bytes, type});
  if (!peer_->unreliable.push(bytes)) throw std::runtime_error("the script sends too much");
}

void ScriptedServer::sendBoom(std::uint8_t serial) {
  const mw::Word id = 99;
  const std::size_t pellet = mw::findType(schema().components, "pellet").value();
  mw::Record value{schema().components[pellet]};
  value["serial"].setInteger(serial);
  std::array<std::uint8_t, 32> room{};
  mw::BitWriter copy{room};
  copy.writeGolomb(id, mw::copyIdOrder);
  copy.writeGolomb(static_cast<mw::Word>(pellet + 1));
  pack(schema().components[pellet].root, value.words().data(), copy);
  copy.writeGolomb(0);

  std::vector<std::uint8_t> bytes;
  bytes.resize(writeMessage(headerOf(mw::MessageKind::Plain, Boom, 0),
                            schema().messages[build_->numberOf(Boom)], &id, bytes)
                   .size());
  std::ranges::copy(copy.finish(), std::back_inserter(bytes));
  seat_.out.push({bytes, Boom});
}

void ScriptedServer::sendLastState() {
  mw::Viewer& viewer = *std::exchange(peer_->viewer, nullptr);
  match_->replicator.capture(++match_->tick);
  viewer.prepareAll();
  for (std::uint64_t sequence = 1'000'000; viewer.hasSnapshot(); ++sequence) {
    const mw::Snapshot part = viewer.writeSnapshot(sequence);
    send(mw::control::LastState{static_cast<std::uint16_t>(epoch_),
                                static_cast<std::uint32_t>(match_->tick),
                                static_cast<std::uint8_t>(part.flags),
                                {part.pages.begin(), part.pages.end()},
                                true,
                                !viewer.hasSnapshot()});
  }
}

void ScriptedServer::change(const mw::control::Status& status) {
  match_->status = status;
  send(status);
}

void ScriptedServer::drop() {
  peer_.reset();
  record(elapsed_ + frame, "drop");
}

void ScriptedServer::goDeaf() { peer_->deaf = true; }
void ScriptedServer::goMute() { peer_->mute = true; }
void ScriptedServer::pushCart(float distance) { match_->world->get<Cart>(match_->cart).x += distance; }
void ScriptedServer::spawnPellet(int serial) {
  match_->pellet = match_->world->spawn(Pellet{serial}, mw::Owner{player});
}
void ScriptedServer::despawnPellet() { match_->world->despawn(match_->pellet); }

void ScriptedServer::setStage() {
  build_->types = stageTypes();
  build_->schema = schemaOf(build_->types, false, false);
}

void ScriptedServer::handleRaft(const std::string& verb) {
  mw::World& world = *match_->world;
  const mw::Entity raft = match_->crossing->raft;
  if (verb == "give") world.addComponent(raft, mw::Owner{player});
  if (verb == "take") world.removeComponent<mw::Owner>(raft);
  if (verb == "shove") world.get<Spot>(raft).y += 0.5F;
  if (verb == "hide") world.addComponent(raft, mw::Visibility{mw::Audience::Nobody});
  if (verb == "show") world.removeComponent<mw::Visibility>(raft);
  if (verb == "sink") world.despawn(raft);
}

std::uint64_t ScriptedServer::waitingInputs() const { return peer_->inputs.newest() - peer_->applied; }

std::vector<std::string> ScriptedServer::takeHeard() {
  read();
  return std::exchange(heard_, {});
}

void ScriptedServer::runFrame(mw::Client& client) {
  elapsed_ += frame;
  if (peer_ && (!peer_->resumes || peer_->heardHello)) {
    const std::size_t enough = peer_->channel.unsentBytes() + 1000;
    while (peer_->channel.unsentBytes() < enough && seat_.out.feed(peer_->channel)) {
    }
  }
  if (match_) {
    match_->ticksDue += match_->status.pace * (std::chrono::duration<double>{frame}.count() * ticksPerSecond);
    for (; match_->ticksDue >= 1; --match_->ticksDue) tick();
  }
  while (peer_ && peer_->socket &&
         (peer_->owesAck || !peer_->unreliable.empty() || peer_->channel.reliableDue(now()) ||
          elapsed_ - peer_->lastSent >= keepAlive)) {
    sendPacket({}, {});
  }
  client.poll(now());
  read();
}

void ScriptedServer::tick() {
  ++match_->tick;
  if (!peer_ || !peer_->viewer) return;
  Peer& peer = *peer_;
  const bool hasInput = peer.inputs.has(peer.applied + 1);
  if (hasInput) ++peer.applied;
  if (hasInput && match_->status.state == mw::MatchState::Running) {
    const mw::FieldView push{schema().inputs[0].root, peer.inputs.words(peer.applied).data()};
    pushCart(static_cast<float>(push["dx"].number()));
    match_->world->get<Cart>(match_->cart).shots += push["fire"].boolean() ? 1 : 0;
    if (match_->crossing)
      match_->crossing->step(match_->tick, {static_cast<int>(push["dx"].integer()), push["fire"].boolean()});
  }
  if (peer.applied > 0) {
    missed_ += hasInput ? 0 : 1;
    peer.lead = std::min(peer.lead.value_or(INT8_MAX), hasInput ? static_cast<int>(waitingInputs()) : -1);
  }

  const std::uint32_t interval = match_->status.snapshotInterval;
  if (match_->tick % (interval != 0 ? interval : usualInterval) != 0) return;
  peer.viewer->setPredicting(peer.predicts);
  match_->replicator.capture(match_->tick);
  peer.viewer->prepare({});
  while (peer.viewer->hasSnapshot()) {
    const mw::Snapshot snapshot = peer.viewer->writeSnapshot(peer.channel.stats().packetsSent + 1);
    sendPacket({.epoch = static_cast<std::uint16_t>(epoch_),
                .tick = static_cast<std::uint32_t>(match_->tick),
                .input = static_cast<std::uint16_t>(peer.applied),
                .inputLead = static_cast<std::int8_t>(peer.lead.value_or(0)),
                .flags = snapshot.flags},
               snapshot.pages);
  }
  peer.lead.reset();
}

void ScriptedServer::sendPacket(mw::EnvelopeHeader header, transport::Bytes pages) {
  Peer& peer = *peer_;
  const transport::PacketHeader numbers = peer.channel.beginPacket(now()).header;
  header.sequence = numbers.sequence;
  header.ack = numbers.ack;
  header.ackBits = numbers.ackBits;
  std::array<std::uint8_t, 900> room{};
  mw::EnvelopeWriter writer;
  const transport::Bytes payload = writer.write(
      {header, pages, std::span{room}.first(peer.channel.writeReliable(room)), peer.unreliable.take(100)});
  NoSink unused;
  peer.owesAck = false;
  peer.lastSent = elapsed_;
  if (peer.mute) return;
  peer.socket->send(payload, now(), unused);
  record(elapsed_, "packet " + transport::toBase64(payload));
}

void ScriptedServer::read() {
  if (peer_ && peer_->handshaking && peer_->handshaking->skip()) {
    const std::string_view upgrade = "HTTP/1.1 101 OK\r\nSec-WebSocket-Protocol: matchwood\r\n\r\n";
    peer_->handshaking->write({reinterpret_cast<const std::uint8_t*>(upgrade.data()), upgrade.size()});
    peer_->socket.emplace(std::move(peer_->handshaking));
  }
  if (!peer_ || !peer_->socket) return;
  mw::EnvelopeReader reader;
  while (const auto payload = peer_->socket->receive()) {
    if (!peer_->deaf) take(reader.read(payload->bytes).value());
  }
  if (peer_->socket->isOpen()) return;
  heard_.emplace_back(peer_->socket->state() == transport::ConnectionState::ClosedByPeer ? "goodbye"
                                                                                         : "hang up");
  peer_.reset();
}

void ScriptedServer::take(const mw::Envelope& envelope) {
  Peer& peer = *peer_;
  const mw::EnvelopeHeader& header = envelope.header;
  const transport::Receipt receipt =
      peer.channel.receive({header.sequence, header.ack, header.ackBits}, now());
  if (receipt.status != transport::PacketStatus::Fresh) return;
  for (const std::uint64_t sequence : receipt.acked()) {
    if (peer.viewer) peer.viewer->acknowledge(sequence);
  }
  peer.channel.readReliable(receipt.sequence, envelope.reliable);
  peer.channel.acknowledge(receipt.sequence);
  peer.owesAck = peer.owesAck || !envelope.reliable.empty();

  std::string packet = "packet " + std::to_string(header.sequence) + ": ack " + std::to_string(header.ack) +
                       ", showing tick " + std::to_string(header.tick);
  if (!envelope.body.empty()) packet += ", inputs up to " + std::to_string(header.input);
  heard_.push_back(packet);
  if (!envelope.body.empty() && header.epoch == epoch_ &&
      !peer.inputs.read(envelope.body, header.input, header.tick))
    throw std::runtime_error("the client's inputs are malformed");
  while (const auto message = peer.channel.nextMessage()) {
    if (std::exchange(peer.heardHello, true)) {
      hear(seat_.in.take(*message).value());
    } else {
      hear(std::get<mw::control::Hello>(mw::control::decode(*message).value()));
    }
  }
}

void ScriptedServer::hear(const mw::control::Hello& hello) {
  peer_->predicts = hello.predicts;
  std::string words = hello.predicts ? "hello, predicting" : "hello";
  if (hello.received > 0)
    words += ", having " + std::to_string(hello.received) + " messages and " + std::to_string(hello.partial) +
             " bytes";
  if (hello.schemaDigest != 0) words += ", and schema " + std::to_string(hello.schemaDigest);
  heard_.push_back(words);

  const bool same = std::exchange(seat_.clientsStream, hello.stream).value_or(hello.stream) == hello.stream;
  if (!peer_->resumes) return;
  const bool goesOn = same && seat_.out.rewind({hello.received, hello.partial});
  if (!goesOn) seat_.out.restart(hello.received);
  if (!peer_->greeting) return;
  peer_->greeting->missedMessages = !goesOn;
  seat_.out.replaceOrLead({mw::control::encode(*peer_->greeting), controlTopic + 1});
}

void ScriptedServer::hear(transport::Bytes message) {
  if (const std::optional<mw::GameMessage> game = mw::readMessage(message)) {
    const mw::MessageHeader& header = game->header;
    if (header.request != 0) seat_.lastRequest = header.request;
    heard_.push_back(schema().messages[header.type].name() + ' ' + std::to_string(game->payload[0]) +
                     " at tick " + std::to_string(header.tick) + " and " +
                     std::to_string(header.sentMs.value()) + " ms" +
                     (header.request != 0 ? " as request " + std::to_string(header.request) : ""));
    return;
  }
  const mw::control::Message control = mw::control::decode(message).value();
  heard_.push_back("move " + describeJoin(std::get<mw::control::Move>(control).request));
}

mw::ClientOptions optionsFor(const std::shared_ptr<ScriptedServer>& server) {
  return {.url = home, .http = server, .transport = mw::TransportKind::WebSocket};
}

}  // namespace carts
