#include "match/simulation.hpp"

#include <algorithm>

#include "match/whereabouts.hpp"
#include "matchwood/ecs/seal.hpp"
#include "matchwood/protocol/inputs.hpp"

namespace matchwood::hosting {
namespace {

const MatchType& requireMatchType(const Game& game, const std::string& name) {
  const MatchType* type = game.matchType(name);
  if (!type) throw std::invalid_argument("the game has no match type \"" + name + '"');
  return *type;
}

}  // namespace

/// Resolves the references that a record lists, and no others.
class Simulation::RecordRefs final : public EntityRefs {
 public:
  RecordRefs(const TickRecord& record, const World& scene) : record_(&record), world_(&scene) {}

  NetId idOf(const void* /*handle*/) override { return NetId::None; }
  void handleOf(NetId id, void* handle) const override { *static_cast<Entity*>(handle) = resolve(id); }
  [[nodiscard]] bool knows(NetId id) const override { return static_cast<bool>(resolve(id)); }

 private:
  [[nodiscard]] Entity resolve(NetId id) const {
    const auto found = std::ranges::lower_bound(record_->references, id, {}, &record::Reference::id);
    if (found == record_->references.end() || found->id != id) return {};
    const Entity entity{world_->uid(), static_cast<std::uint32_t>(found->entity),
                        static_cast<std::uint16_t>(found->entity >> 32)};
    return world_->alive(entity) ? entity : Entity{};
  }

  const TickRecord* record_;
  const World* world_;
};

std::unique_ptr<World> makeRoot(const Game& game) {
  auto root = std::make_unique<World>(WorldOptions{.fixedTimestepMs = 1000.0 / game.ticksPerSecond()});
  for (const auto& hook : game.declared().startHooks) hook(*root);
  root->mount().check();
  return root;
}

Simulation::Simulation(const Game& declaredBy, World& root, MatchSetup from)
    : game(declaredBy),
      type(requireMatchType(declaredBy, from.type)),
      setup(std::move(from)),
      world(root.createScene(setup.id, {.seed = setup.seed})),
      replicator(*world, game),
      match(world->bindResource(Match{*this})),
      codecContext{.refs = &replicator.refs()} {
  seal(*world, "a match could not replay an event from outside. Use Match::tell, or read a root resource");
}

Simulation::~Simulation() {
  const Whereabouts where{setup.id, tick, "(teardown)"};
  if (!world->isDisposed()) world->dispose();
}

void Simulation::start() {
  const Whereabouts where{setup.id, tick, "(set-up)"};
  type.setUp(match);
  mounting_ = world->mount();
  mounting_->check();
  settingUp = false;
}

void Simulation::dispose() {
  const Whereabouts where{setup.id, tick, "(teardown)"};
  world->dispose().check();
}

MatchState Simulation::state() const {
  if (paused_) return MatchState::Paused;
  return started_ || type.rules.minPlayers == 0 ? MatchState::Running : MatchState::Waiting;
}

Participant* Simulation::find(PlayerId player) const {
  const auto found = std::ranges::lower_bound(participants_, player, {}, &Entry::id);
  return found != participants_.end() && found->id == player ? found->participant.get() : nullptr;
}

void Simulation::listMemory(std::vector<std::span<const std::byte>>& out, std::size_t maxPlayers) const {
  out.push_back(std::as_bytes(std::span{participants_}));
  out.push_back(std::as_bytes(std::span{players}));
  for (const Player* each : std::span{players}.first(std::min(players.size(), maxPlayers))) {
    const Participant& player = Participant::of(*each);
    out.emplace_back(reinterpret_cast<const std::byte*>(&player),
                     reinterpret_cast<const std::byte*>(&player.viewer));
    if (player.inputValue) out.emplace_back(static_cast<const std::byte*>(player.inputValue.get()), 1);
  }
  world->listMemory(out);
}

const InputType* Simulation::inputType() const {
  const std::vector<InputType>& inputs = game.declared().inputs;
  return inputs.empty() ? nullptr : &inputs[input];
}

const void* Simulation::inputOf(PlayerId player) const {
  const Participant* owner = find(player);
  return owner ? owner->inputValue.get() : nullptr;
}

template <class Work>
void Simulation::attempt(Work&& work) {
  try {
    work();
  } catch (...) {
    errors_.push_back(std::current_exception());
  }
}

template <class Signature, class... Args>
void Simulation::fire(Hooks<Signature>& hooks, Args&&... args) {
  // By index, since a hook may add hooks.
  for (std::size_t index = 0, count = hooks.size(); index < count; ++index) {
    attempt([&] { hooks[index](args...); });
  }
}

void Simulation::throwKept() {
  if (errors_.empty()) return;
  std::vector<std::exception_ptr> errors = std::exchange(errors_, {});
  if (errors.size() == 1) std::rethrow_exception(errors.front());
  throw AggregateError{std::move(errors)};
}

void Simulation::step(const TickRecord& record, SceneTask* task) {
  tick = record.tick;
  record_ = &record;
  const bool last = !record.events.empty() && std::holds_alternative<record::Close>(record.events.back());
  const Whereabouts where{setup.id, tick, last ? "(a hook, at the close)" : "(a hook)"};
  for (const record::Event& event : record.events) {
    applyEvent(event);
    // The last record is applied whole whatever happens, so that every leave hook runs.
    if (!last) throwKept();
  }
  if (last) return throwKept();

  if (mounting_ && mounting_->done()) std::exchange(mounting_, {})->check();
  applyInputs(record);
  if (!started_ && !paused_) startIfReady();
  if (started_ && !paused_) task->run();
}

void Simulation::applyEvent(const record::Event& event) {
  attempt([&] { std::visit([this](const auto& held) { apply(held); }, event); });
  if (!closing_) attempt([&] { world->flush(); });
}

void Simulation::startIfReady() {
  if (std::cmp_less(std::ranges::count_if(players, &Player::connected), type.rules.minPlayers)) return;
  started_ = true;
  fire(startHooks);
  throwKept();
}

void Simulation::applyInputs(const TickRecord& record) {
  const InputType* declared = inputType();
  if (!declared || players.empty()) return;
  const RecordRefs refs{record, *world};
  for (const record::Input& applied : record.inputs) {
    Participant* player = find(applied.player);
    if (!player || !player->inputValue) continue;
    declared->codec.fromWords(record.words.data() + applied.firstWord, player->inputValue.get(), &refs);
    player->inputTick = tick;
    player->viewTime = applied.viewTime;
    player->freshInput = applied.fresh;
  }
  for (Player* each : players) {
    Participant& player = Participant::of(*each);
    if (player.inputTick == tick || player.inputTick == 0) continue;
    declared->access->clear(player.inputValue.get());
    player.inputTick = 0;
    player.freshInput = false;
  }
  declared->access->spread(*world, *this);
}

void Simulation::apply(const record::Join& event) {
  auto made = std::make_unique<Participant>(*this, event.player, event.info);
  Participant& player = *made;
  player.budget = type.rules.budget;
  player.viewTime = tick * viewTimePerTick;
  if (inputType() && !player.isSpectator()) player.inputValue = inputType()->access->make();
  participants_.insert(std::ranges::lower_bound(participants_, event.player, {}, &Entry::id),
                       {event.player, std::move(made)});
  std::vector<Player*>& list = player.isSpectator() ? spectators : players;
  list.insert(std::ranges::lower_bound(list, event.player, {}, &Player::id), &player);
  fire(player.isSpectator() ? spectateHooks : joinHooks, player);
}

void Simulation::apply(const record::Drop& event) {
  Participant* player = find(event.player);
  if (!player) return;
  player->isConnected = false;
  if (!player->isSpectator()) fire(dropHooks, *player);
}

void Simulation::apply(const record::Resume& event) {
  Participant* player = find(event.player);
  if (!player) return;
  player->isConnected = true;
  ++player->visit;
  if (!player->isSpectator()) fire(resumeHooks, *player);
}

void Simulation::apply(const record::Leave& event) {
  Participant* player = find(event.player);
  if (!player) return;
  std::erase(player->isSpectator() ? spectators : players, player);
  if (!player->isSpectator()) fire(leaveHooks, *player, event.reason);
  // At the close, entities go with the scene, and viewers are still needed for the last messages.
  if (closing_) return;
  attempt([&] {
    world->query<const Owner>().each([&](Entity entity, const Owner& owner) {
      if (owner.player == event.player) world->commands().despawn(entity);
    });
    world->flush();
  });
  detach(*player);
  participants_.erase(std::ranges::lower_bound(participants_, event.player, {}, &Entry::id));
}

void Simulation::apply(const record::NoShow& event) { fire(noShowHooks, event.info); }

void Simulation::apply(const record::MoveFailed& event) {
  if (Participant* player = find(event.player)) fire(moveFailedHooks, *player, event.reason);
}

void Simulation::apply(const record::Message& event) {
  Participant* player = find(event.player);
  if (!player || !handles(event.type)) return;
  const MessageType& declared = game.declared().messages[event.type];
  const std::shared_ptr<Match::MessageHandler> handler = handlers[event.type];
  Reply reply;
  reply.simulation_ = this;
  reply.player_ = event.player;
  reply.visit_ = player->visit;
  reply.type_ = event.type;
  reply.request_ = event.request;

  auto deliver = [&](void* object) {
    const RecordRefs refs{*record_, *world};
    declared.codec.fromWords(record_->words.data() + event.firstWord, object, &refs);
    (*handler)(*player, object, event.tick, reply);
  };
  declared.withTemporary([](void* object, void* use) { (*static_cast<decltype(deliver)*>(use))(object); },
                         &deliver);
}

void Simulation::apply(const record::JobDone& event) {
  if (const auto awaited = awaitedJobs.extract(event.job)) awaited.mapped()(event.result);
}

void Simulation::apply(const record::Command& event) {
  const auto found = commands.find(event.name);
  Outcome<std::string> result =
      ApiError{ErrorCode::NotFound, "the match has no command \"" + event.name + '"'};
  if (found != commands.end()) result = (*std::shared_ptr{found->second})(event.argument);
  wishes.emplace_back(wish::Answer{event.number, std::move(result)});
}

void Simulation::apply(const record::Pause& event) { paused_ = event.paused; }

void Simulation::apply(const record::Drain& /*event*/) { fire(drainHooks); }

void Simulation::apply(const record::Close& event) {
  closing_ = true;
  fire(closeHooks, event.reason);
  while (!players.empty()) apply(record::Leave{players.front()->id(), event.reason});
}

Viewer& Simulation::attach(Participant& player, std::uint64_t epoch) {
  Viewer& viewer = replicator.addViewer(
      {.player = player.isSpectator() ? PlayerId::None : player.id(), .team = player.teamId, .epoch = epoch});
  viewer.setBudget(player.budget);
  if (player.focus) viewer.setFocus(player.focus);
  player.viewer = &viewer;
  const std::pair<const Viewer*, Participant*> entry{&viewer, &player};
  viewers_.insert(std::ranges::lower_bound(viewers_, entry), entry);
  return viewer;
}

void Simulation::detach(Participant& player) {
  if (!player.viewer) return;
  std::erase_if(viewers_, [&](const auto& entry) { return entry.second == &player; });
  replicator.removeViewer(*std::exchange(player.viewer, nullptr));
}

const Participant& Simulation::viewedBy(const Viewer& viewer) {
  // A rule is asked about one viewer many times in a row.
  if (lastViewer_ >= viewers_.size() || viewers_[lastViewer_].first != &viewer) {
    const auto found =
        std::ranges::lower_bound(viewers_, &viewer, {}, [](const auto& entry) { return entry.first; });
    lastViewer_ = found - viewers_.begin();
  }
  return *viewers_[lastViewer_].second;
}

std::uint16_t Simulation::messageIndex(const std::type_info& wanted, Sender from) const {
  const std::vector<MessageType>& messages = game.declared().messages;
  const auto found = std::ranges::find_if(
      messages, [&](const MessageType& message) { return message.withTemporary && *message.type == wanted; });
  if (found == messages.end()) {
    throw std::invalid_argument(std::string{"the type "} + wanted.name() +
                                " is not a message: declare it with Game::message or Game::request");
  }
  if (found->options.from != Sender::Both && found->options.from != from) {
    throw std::invalid_argument("the message \"" + found->codec.type().name() +
                                "\" is declared as only from " +
                                (from == Sender::Server ? "clients" : "the server"));
  }
  return static_cast<std::uint16_t>(found - messages.begin());
}

void Simulation::post(Outgoing message, const void* value) {
  message.tick = tick;
  message.resets = replicator.resets();
  message.firstWord = outboxWords.size();
  if (value) {
    const Codec& codec = game.declared().messages[message.type].codec;
    outboxWords.resize(message.firstWord + codec.type().words());
    codec.toWords(value, outboxWords.data() + message.firstWord, codecContext);
  }
  outbox.push_back(std::move(message));
}

void Simulation::clearOutbox() {
  outbox.clear();
  outboxWords.clear();
}

}  // namespace matchwood::hosting
