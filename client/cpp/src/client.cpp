// The client's public calls.
#include "lifecycle.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/support/prefetch.hpp"

namespace matchwood {
namespace {

using client_detail::Binding;
using client_detail::Lifecycle;

constexpr const char* notInMatch = "the client is not in a match";

void requireNotJoined(const Lifecycle& lifecycle, const Declaration& declaration) {
  if (!lifecycle.isActive()) return;
  throw std::logic_error("declare \"" + declaration.name() + "\" before joining");
}

std::uint16_t messageNamed(const Schema* schema, std::string_view name) {
  const std::optional<std::size_t> index = schema ? findType(schema->messages, name) : std::nullopt;
  if (!index) throw std::invalid_argument("the server has declared no message \"" + std::string{name} + '"');
  return static_cast<std::uint16_t>(*index);
}

}  // namespace

struct Client::State : client_detail::Parts {
  explicit State(const ClientOptions& options) : Parts(options), lifecycle(*this, options) {}

  [[nodiscard]] client_detail::ServerConnection* playingConnection() {
    return lifecycle.playing() ? lifecycle.connection().get() : nullptr;
  }

  Lifecycle lifecycle;
  Quantized message;  ///< Scratch.
};

Client::Client(const ClientOptions& options) : state_(std::make_unique<State>(options)) {}
Client::~Client() = default;

Replica& Client::replica() { return state_->replica; }
const Replica& Client::replica() const { return state_->replica; }

void Client::addInput(Declaration declaration, std::shared_ptr<void> held) {
  requireNotJoined(state_->lifecycle, declaration);
  state_->declarations.addInput(std::move(declaration), std::move(held));
}

void Client::addMessage(Declaration declaration) {
  requireNotJoined(state_->lifecycle, declaration);
  state_->declarations.addMessage(std::move(declaration));
}

void Client::join(const JoinOptions& options) { state_->lifecycle.join(options); }
void Client::connect(std::string_view ticket) { state_->lifecycle.connect(std::string{ticket}); }
void Client::move(const JoinOptions& options, std::function<void(const Outcome<JoinReply>&)> done) {
  state_->lifecycle.move(options, std::move(done));
}
void Client::leave() { state_->lifecycle.leave(Lifecycle::Goodbye::Yes); }
void Client::disconnect() { state_->lifecycle.leave(Lifecycle::Goodbye::No); }
void Client::poll(transport::Time now) { state_->lifecycle.poll(now); }

ClientState Client::state() const { return state_->lifecycle.state(); }
const control::Joined& Client::session() const { return state_->lifecycle.session(); }
const JoinReply& Client::joinReply() const { return state_->lifecycle.joinReply(); }
const Ending& Client::ending() const {
  static const Ending none;
  return state_->lifecycle.ended() ? state_->lifecycle.ended()->ending : none;
}
const Schema* Client::schema() const { return state_->declarations.schema().get(); }
std::uint32_t Client::ticksPerSecond() const { return state_->declarations.ticksPerSecond(); }
double Client::pace() const { return state_->matchClock.pace(); }
std::uint32_t Client::snapshotInterval() const { return state_->lifecycle.snapshotInterval(); }
transport::Time Client::matchTime(transport::Time real) const { return state_->matchClock.at(real); }

void Client::onJoined(std::function<void(const control::Joined&)> callback) {
  state_->events.joined.add(std::move(callback));
}
void Client::onState(std::function<void(ClientState)> callback) {
  state_->events.state.add(std::move(callback));
}
void Client::onMatchState(std::function<void(MatchState)> callback) {
  state_->events.matchState.add(std::move(callback));
}
void Client::onSnapshot(std::function<void(const SnapshotInfo&)> callback) {
  state_->events.snapshot.add(std::move(callback));
}
void Client::onTick(std::function<void(std::uint64_t, bool)> callback) {
  state_->events.tick.add(std::move(callback));
}
void Client::onMessage(std::function<void(const Record&, std::uint64_t)> callback) {
  onReceived([body = std::move(callback)](const auto& message) { body(message->value, message->tick); });
}
void Client::onReceived(std::function<void(const std::shared_ptr<const ReceivedMessage>&)> callback) {
  state_->events.message.add(std::move(callback));
}
void Client::onRefused(std::function<void(const std::string&, const std::string&)> callback) {
  state_->events.refused.add(std::move(callback));
}

void* Client::heldInput(const std::type_info& type) { return state_->declarations.input(type).held.get(); }

void Client::inputChanged(const std::type_info& type) {
  state_->lifecycle.holdInput(state_->declarations.input(type));
}

Record* Client::inputRecord() {
  auto* match = state_->lifecycle.playing();
  return match ? match->clock.held() : nullptr;
}

void Client::inputRecordChanged() {
  if (inputRecord()) state_->lifecycle.playing()->clock.notePresses();
}

void Client::setTickRateScale(double scale) {
  if (!(scale >= 0.1 && scale <= 10)) throw std::invalid_argument("the tick rate's scale is from 0.1 to 10");
  state_->lifecycle.setTickRateScale(scale);
}

void Client::setViewTick(std::optional<double> tick) {
  if (tick && !(*tick >= 0 && *tick < 0x1p53)) throw std::invalid_argument("a view tick is a number from 0");
  state_->snapshots.setViewTick(tick);
}

void Client::requestPrediction() {
  if (state_->lifecycle.isActive()) {
    throw std::logic_error("set up prediction before joining");
  }
  state_->lifecycle.requestPrediction();
}

const Declaration& Client::inputDeclaration(const std::type_info& type) const {
  return state_->declarations.input(type).declaration;
}

void Client::onInput(std::function<void(std::uint64_t, std::span<const Word>)> callback) {
  state_->events.input.add(std::move(callback));
}
void Client::beforeNewSchema(std::function<void()> callback) {
  state_->events.beforeNewSchema.add(std::move(callback));
}
void Client::onPolled(std::function<void(transport::Time)> callback) {
  state_->events.polled.add(std::move(callback));
}
double Client::tickFraction() const {
  const auto* match = state_->lifecycle.playing();
  return match ? match->clock.fraction() : 0;
}

bool Client::send(const std::type_info& type, const void* message, RecordAnswer done) {
  const Binding& binding = state_->declarations.message(type);
  if (!state_->lifecycle.isSeated()) return state_->messenger.fail(std::move(done), notInMatch);
  const MutableAt value = state_->message.roomFor(binding.codec->type().root);
  binding.codec->toWords(message, value, {&RemoteRefs::plain()});
  return state_->messenger.send(state_->playingConnection(), binding.index, value, std::move(done),
                                state_->lifecycle.now());
}

Record Client::newMessage(std::string_view name) const {
  const std::uint16_t index = messageNamed(schema(), name);
  return Record{schema()->messages[index]};
}

bool Client::sendRecord(const Record& message, RecordAnswer done) {
  if (!state_->lifecycle.isSeated()) return state_->messenger.fail(std::move(done), notInMatch);
  if (state_->declarations.isOutdated(message.type()))
    return state_->messenger.refuseOutdated(message.type().name(), std::move(done));
  const std::uint16_t index = messageNamed(schema(), message.type().name());
  const MessageInfo& info = schema()->messages[index];
  if (!client_detail::isAlike(message.type().root, info.root) || !isValid(info.root, message.root().at())) {
    throw std::invalid_argument("the record is not a valid \"" + info.name() + "\": make it with newMessage");
  }
  return state_->messenger.send(state_->playingConnection(), index, message.root().at(), std::move(done),
                                state_->lifecycle.now());
}

bool Client::isDeclaredAs(const Record& message, const std::type_info& type) const {
  state_->declarations.message(type);
  return state_->declarations.findMessage(type, message.type().name()) != nullptr;
}

void Client::read(const Record& message, const std::type_info& type, void* value) const {
  const Binding* binding = state_->declarations.findMessage(type, message.type().name());
  if (!binding)
    throw std::invalid_argument('"' + message.type().name() + "\" is not declared as " + type.name());
  binding->codec->fromWords(message.root().at(), value, &RemoteRefs::plain());
}

void Client::setLink(const transport::LinkConditions& conditions) { setLink(conditions, conditions); }
void Client::setLink(const transport::LinkConditions& up, const transport::LinkConditions& down) {
  state_->connector.network().setConditions(up, down);
}

void MemoryList::addPoll(const Client& client) {
  Client::State& state = *client.state_;
  add(&state);
  if (const auto& connection = state.lifecycle.connection()) connection->listMemory(*this);
  if (const auto* match = state.lifecycle.playing()) match->clock.listMemory(*this);
  state.events.snapshot.listMemory(*this);
  state.events.tick.listMemory(*this);
  // Last, since a list that is too long loses its end.
  const std::span entities = state.replica.entities();
  for (const ReplicaEntity* entity : entities.first(std::min<std::size_t>(entities.size(), 512))) add(entity);
}

transport::LinkStats Client::linkStats() const {
  const auto& connection = state_->lifecycle.connection();
  return connection ? connection->linkStats() : transport::LinkStats{};
}
TransportKind Client::transportInUse() const { return state_->connector.transportInUse(); }
const SnapshotInfo& Client::lastSnapshot() const { return state_->snapshots.newest(); }
ClientStats Client::stats() const {
  ClientStats totals = state_->stats;
  if (const auto& connection = state_->lifecycle.connection()) connection->addTraffic(totals.traffic);
  return totals;
}

}  // namespace matchwood
