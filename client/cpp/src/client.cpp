// The client's public calls.
#include "core.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood {
namespace {

using client_detail::Binding;
using client_detail::bindingOf;

void requireNotJoined(ClientState state, const Declaration& declaration) {
  if (state == ClientState::Idle || state == ClientState::Ended) return;
  throw std::logic_error("declare \"" + declaration.name() + "\" before joining");
}

std::uint16_t messageNamed(const Schema* schema, std::string_view name) {
  const std::optional<std::size_t> index = schema ? findType(schema->messages, name) : std::nullopt;
  if (!index) throw std::invalid_argument("the server has declared no message \"" + std::string{name} + '"');
  return static_cast<std::uint16_t>(*index);
}

const Binding* bindingFor(const std::vector<Binding>& bindings, const Record& message,
                          const std::type_info& type) {
  const auto found = std::ranges::find_if(bindings, [&](const Binding& binding) {
    return *binding.declaration.type == type && binding.declaration.name() == message.type().name();
  });
  return found != bindings.end() ? &*found : nullptr;
}

}  // namespace

struct Client::State : client_detail::Core {
  using Core::Core;
};

Client::Client(ClientOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Client::~Client() = default;

Replica& Client::replica() { return state_->replica; }
const Replica& Client::replica() const { return state_->replica; }

void Client::addInput(Declaration declaration, std::shared_ptr<void> held) {
  requireNotJoined(state(), declaration);
  state_->declarations.inputs.push_back({std::move(declaration), std::move(held)});
}

void Client::addMessage(Declaration declaration) {
  requireNotJoined(state(), declaration);
  state_->declarations.messages.push_back({std::move(declaration)});
}

void Client::join(const JoinOptions& options) { state_->join(options); }
void Client::connect(std::string_view ticket) { state_->connect(ticket); }
void Client::move(const JoinOptions& options, std::function<void(const Outcome<JoinReply>&)> done) {
  state_->move(options, std::move(done));
}
void Client::leave() { state_->leave(); }
void Client::disconnect() { state_->disconnect(); }
void Client::poll(transport::Time now) { state_->poll(now); }

ClientState Client::state() const { return state_->state; }
const control::Joined& Client::session() const { return state_->session; }
const JoinReply& Client::joinReply() const { return state_->reply; }
const Ending& Client::ending() const { return state_->ending; }
const Schema* Client::schema() const { return state_->schema.get(); }
std::uint32_t Client::ticksPerSecond() const { return state_->ticksPerSecond; }

void Client::onJoined(std::function<void(const control::Joined&)> callback) {
  state_->onJoined.add(std::move(callback));
}
void Client::onState(std::function<void(ClientState)> callback) { state_->onState.add(std::move(callback)); }
void Client::onMatchState(std::function<void(MatchState)> callback) {
  state_->onMatchState.add(std::move(callback));
}
void Client::onSnapshot(std::function<void(const SnapshotInfo&)> callback) {
  state_->onSnapshot.add(std::move(callback));
}
void Client::onTick(std::function<void(std::uint64_t, bool)> callback) {
  state_->onTick.add(std::move(callback));
}
void Client::onMessage(std::function<void(const Record&, std::uint64_t)> callback) {
  state_->onMessage.add(std::move(callback));
}
void Client::onRefused(std::function<void(const std::string&, const std::string&)> callback) {
  state_->onRefused.add(std::move(callback));
}

void* Client::heldInput(const std::type_info& type) {
  return bindingOf(state_->declarations.inputs, type, "input").held.get();
}

void Client::inputChanged(const std::type_info& type) {
  state_->applyHeldInput(bindingOf(state_->declarations.inputs, type, "input"));
}

Record* Client::inputRecord() { return state_->clock ? state_->clock->held() : nullptr; }

void Client::inputRecordChanged() {
  if (inputRecord()) state_->clock->notePresses();
}

void Client::setTickRateScale(double scale) {
  if (!(scale >= 0.1 && scale <= 10)) throw std::invalid_argument("the tick rate's scale is from 0.1 to 10");
  state_->tickRateScale = scale;
}

void Client::setViewTick(std::optional<double> tick) {
  if (tick && !(*tick >= 0 && *tick < 0x1p53)) throw std::invalid_argument("a view tick is a number from 0");
  state_->viewTick = tick;
}

void Client::requestPrediction() {
  if (state() != ClientState::Idle && state() != ClientState::Ended) {
    throw std::logic_error("set up prediction before joining");
  }
  state_->options.predicts = true;
}

const Declaration& Client::inputDeclaration(const std::type_info& type) const {
  return bindingOf(state_->declarations.inputs, type, "input").declaration;
}

void Client::onInput(std::function<void(std::uint64_t, std::span<const Word>)> callback) {
  state_->onInput.add(std::move(callback));
}
void Client::onPolled(std::function<void(transport::Time)> callback) {
  state_->onPolled.add(std::move(callback));
}
double Client::tickFraction() const { return state_->clock ? state_->clock->fraction() : 0; }

bool Client::send(const std::type_info& type, const void* message, RecordAnswer done) {
  const Binding& binding = bindingOf(state_->declarations.messages, type, "message or Client::request");
  if (state() == ClientState::Playing) {
    state_->words.resize(binding.codec->type().words());
    binding.codec->toWords(message, state_->words.data());
  }
  return state_->send(binding.index, state_->words.data(), std::move(done));
}

Record Client::newMessage(std::string_view name) const {
  const std::uint16_t index = messageNamed(schema(), name);
  return Record{schema()->messages[index]};
}

bool Client::sendRecord(const Record& message, RecordAnswer done) {
  if (state() != ClientState::Playing) return state_->send(0, nullptr, std::move(done));
  const std::uint16_t index = messageNamed(schema(), message.type().name());
  const MessageInfo& info = schema()->messages[index];
  if (message.words().size() != info.words() || !isValid(info.root, message.words().data())) {
    throw std::invalid_argument("the record is not a valid \"" + info.name() + "\": make it with newMessage");
  }
  return state_->send(index, message.words().data(), std::move(done));
}

bool Client::isDeclaredAs(const Record& message, const std::type_info& type) const {
  bindingOf(state_->declarations.messages, type, "message");
  return bindingFor(state_->declarations.messages, message, type) != nullptr;
}

void Client::read(const Record& message, const std::type_info& type, void* value) const {
  const Binding* binding = bindingFor(state_->declarations.messages, message, type);
  if (!binding)
    throw std::invalid_argument('"' + message.type().name() + "\" is not declared as " + type.name());
  binding->codec->fromWords(message.words().data(), value);
}

void Client::setLink(const transport::LinkConditions& conditions) { setLink(conditions, conditions); }
void Client::setLink(const transport::LinkConditions& up, const transport::LinkConditions& down) {
  state_->network.setConditions(up, down);
}

void Client::listMemory(std::vector<std::span<const std::byte>>& out) const {
  out.push_back(std::as_bytes(std::span{state_.get(), 1}));
  if (!state_->wire) return;
  out.push_back(std::as_bytes(std::span{state_->wire.get(), 1}));
  state_->wire->channel.listMemory(out);
  state_->wire->connection().listMemory(out);
}

transport::LinkStats Client::linkStats() const {
  return state_->wire ? state_->wire->channel.stats() : transport::LinkStats{};
}
const SnapshotInfo& Client::lastSnapshot() const { return state_->snapshot; }
ClientStats Client::stats() const { return state_->totals(); }

}  // namespace matchwood
