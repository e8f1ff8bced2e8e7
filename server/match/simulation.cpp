#include "match/simulation.hpp"

#include <algorithm>

#include "matchwood/ecs/seal.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "matchwood/server/lag_compensation.hpp"

namespace matchwood::hosting {
namespace {

const MatchType& requireMatchType(const Game& game, const std::string& name) {
  const MatchType* type = game.matchType(name);
  if (!type) throw std::invalid_argument("the game has no match type \"" + name + '"');
  return *type;
}

/// Resolves the references that a record lists, and no others.
class RecordRefs final : public EntityRefs {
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

}  // namespace

std::unique_ptr<World> makeRoot(const Game& game, const Seed& seed) {
  auto root =
      std::make_unique<World>(WorldOptions{.fixedTimestepMs = 1000.0 / game.ticksPerSecond(), .seed = seed});
  for (const auto& hook : game.declared().startHooks) hook(*root);
  root->mount().check();
  return root;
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
void Simulation::fire(MatchHooks::List<Signature>& hooks, Args&&... args) {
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

Simulation::Simulation(const Game& game, Branch& branch, MatchSetup setup)
    : game_(game),
      type_(requireMatchType(game, setup.type)),
      branch_(branch),
      world_(branch.world()),
      match_(world_.bindResource(Match{*this})),
      setup_(std::move(setup)) {
  seal(world_, "a match could not replay an event from outside. Use Match::tell, or read a root resource");
}

void Simulation::start(ViewControl* views, std::span<const std::uint8_t> checkpoint) {
  views_ = views;
  if (const InputType* type = inputType()) ownership_.useInput(type->access);
  type_.setUp(match_);
  bots_.checkInput(inputType());
  mounting_ = world_.mount();
  mounting_->check();
  if (type_.rules.checkpoints) {
    world_.flush();
    timers_.endSetUp();
    wiredBySetUp_ = wiringOfMatch(world_, hooks_);
  }
  settingUp_ = false;
  if (!checkpoint.empty()) return restore(checkpoint);
  if (type_.rules.checkpoints) checkSetUp(*this);
  if (mounting_->done()) create();
}

void Simulation::create() {
  created_ = true;
  runInOrder(hooks_.create);
}

void Simulation::restore(std::span<const std::uint8_t> checkpoint) {
  if (!type_.rules.checkpoints)
    throw CheckpointError{"The match type \"" + type_.name + "\" does not have checkpoints"};
  if (world_.entityCount() > 0)
    throw CheckpointError{"The set-up of \"" + type_.name +
                          "\" spawned entities: spawn them in Match::onCreate"};
  // What the start-up waited for has come, or there would be no checkpoint.
  ecs_detail::finishStartup(world_);
  mounting_->check();
  loadCheckpoint(*this, checkpoint);
  created_ = true;
  if (tick_ > 0) mounting_.reset();

  const std::uint64_t jobs = jobsStarted_;
  runInOrder(hooks_.restore);
  ecs_detail::acceptValues(world_);
  jobsStarted_ = jobs;
  hooks_.jobs.clear();
  outbox_ = {};
}

void Simulation::runInOrder(MatchHooks::List<void()>& hooks) {
  // NOLINTNEXTLINE(modernize-loop-convert): a hook may add hooks
  for (std::size_t index = 0; index < hooks.size(); ++index) {
    hooks[index]();
    world_.flush();
  }
}

bool Simulation::isAtRest() const {
  return type_.rules.checkpoints && created_ && !closing_ && !awaitsJobs() && !branch_.awaitsBarrier() &&
         ecs_detail::isAtRest(world_);
}

bool Simulation::readyForCheckpoint() const {
  return outbox_.messages.empty() && outbox_.requests.empty() && isAtRest();
}

std::shared_ptr<const Checkpoint> Simulation::takeCheckpoint() {
  if (!isAtRest()) throw std::logic_error("the match is not ready for a checkpoint");
  return writeCheckpoint(*this);
}

Timers::Task Simulation::taskFor(const RegisteredType& type, std::shared_ptr<const void> data) {
  const auto handler = [this, &type] {
    const auto found = hooks_.timers.find(&type);
    if (found == hooks_.timers.end())
      throw std::logic_error("the timer \"" + type.name() + "\" has no handler: call onTimer in the set-up");
    return found->second;
  };
  if (!settingUp_) handler();
  return {
      .work = [handler, value = data.get()] { (*handler())(value); }, .type = &type, .data = std::move(data)};
}

void Simulation::notePast(const PastAccess& access) { pasts_.emplace(access.resource, &access); }

void Simulation::step(const TickRecord& record) {
  tick_ = record.tick;
  record_ = &record;
  ThreadRole::current().servesHost = true;
  const InRole<const Simulation*> role{&ThreadRole::stepping, this};
  branch_.tick([&] {
    if (state() == MatchState::Running) timers_.advance();
    applyRecord(record);
    if (closing_) return;
    if (mounting_ && mounting_->done()) std::exchange(mounting_, {})->check();
    if (!mounting_ && !created_) create();
    if (created_) settleBots();
    play();
    if (!outbox_.requests.empty()) removeKickedBots();
  });
}

void Simulation::play() {
  if (const InputType* type = inputType()) {
    if (state() == MatchState::Running) bots_.think(*type, tick_);
    roster_.applyInputs(*type, *record_, RecordRefs{*record_, world_}, world_);
  }
  if (!started_ && !paused_) startIfReady();
  if (!started_ || paused_) return;
  runTimers();
  branch_.runSystems();
}

void Simulation::settleBots() {
  while (Player* bot = bots_.surplus(0)) unseat(static_cast<Participant&>(*bot), EndReason::Empty);
  while (const std::optional<record::Join> join = bots_.next(tick_)) {
    seat(*join);
    world_.flush();
  }
  throwKept();
}

void Simulation::removeKickedBots() {
  // NOLINTNEXTLINE(modernize-loop-convert): a leave hook may add requests
  for (std::size_t index = 0; index < outbox_.requests.size(); ++index) {
    const auto* kick = std::get_if<request::Kick>(&outbox_.requests[index]);
    Participant* player = kick ? roster_.find(kick->player) : nullptr;
    if (player && player->isBot()) unseat(*player, EndReason::Kicked);
  }
  throwKept();
}

void Simulation::applyRecord(const TickRecord& record) {
  if (record.events.empty()) return;
  const bool last = std::holds_alternative<record::Close>(record.events.back());
  for (const record::Event& event : record.events) {
    attempt([&] { std::visit([this](const auto& held) { apply(held); }, event); });
    if (!closing_) attempt([&] { world_.flush(); });
    if (const auto origin = std::exchange(jobOrigin_, {}); origin.event == request::JobOrigin::Event::Leave)
      outbox_.requests.emplace_back(request::Departed{origin.player});
    if (!last) throwKept();
  }
  throwKept();
}

void Simulation::runTimers() {
  while (timers_.hasDue() && state() == MatchState::Running) {
    timers_.runNext();
    world_.flush();
  }
}

void Simulation::startIfReady() {
  if (std::cmp_less(std::ranges::count_if(roster_.players(), &Player::connected), type_.rules.minPlayers))
    return;
  started_ = true;
  fire(hooks_.start);
  throwKept();
}

std::optional<std::string> Simulation::refusalOf(const PlayerInfo& info) const {
  for (const auto& hook : hooks_.admit) {
    if (std::optional<std::string> reason = hook(info)) return reason;
  }
  return std::nullopt;
}

MatchState Simulation::state() const {
  // A world that the game has stopped or unloaded runs no systems either.
  const bool mounting = settingUp_ || mounting_;
  if (paused_ || (!mounting && world_.state() != WorldState::Running)) return MatchState::Paused;
  return started_ || type_.rules.minPlayers == 0 ? MatchState::Running : MatchState::Waiting;
}

const InputType* Simulation::inputType() const {
  const std::vector<InputType>& inputs = game_.declared().inputs;
  return inputs.empty() ? nullptr : &inputs[input_];
}

void Simulation::useInput(const std::type_info& type) {
  if (!settingUp_) throw std::logic_error("call useInput in the match's set-up function");
  const auto& inputs = game_.declared().inputs;
  const auto found = std::ranges::find_if(inputs, [&](const auto& input) { return *input.type == type; });
  if (found == inputs.end()) {
    throw std::invalid_argument(std::string{"useInput: declare "} + type.name() + " with Game::input");
  }
  input_ = static_cast<std::uint16_t>(found - inputs.begin());
  ownership_.useInput(found->access);
}

void Simulation::useBots(const BotRules& rules, const std::type_info* input, Bots::Think think) {
  if (!settingUp_) throw std::logic_error("call fillWithBots in the match's set-up function");
  if (rules.players > type_.rules.seats || rules.after.count() < 0 || rules.after > std::chrono::days{7}) {
    throw std::invalid_argument("fillWithBots needs at most the match's " +
                                std::to_string(type_.rules.seats) +
                                " players, and an `after` of 0 to 7 days");
  }
  bots_.configure(rules.players,
                  static_cast<std::uint64_t>(rules.after.count()) * game_.ticksPerSecond() / 1000, input,
                  std::move(think));
}

void Simulation::post(Outgoing message, const void* value) {
  if (!listeningViews()) return;
  message.tick = tick_;
  thread_local std::vector<std::uint8_t> buffer;
  const MessageHeader header{message.kind, message.type, 0, static_cast<std::uint32_t>(tick_),
                             message.request};
  std::span<const std::uint8_t> bytes;
  if (message.kind == MessageKind::Refusal) {
    bytes = writeRefusal(header, *static_cast<const std::string_view*>(value), buffer);
  } else {
    const Codec& codec = game_.declared().messages[message.type].codec;
    thread_local Quantized words;
    codec.toWords(value, words.roomFor(codec.type().root), views_->codecContext());
    bytes = writeMessage(header, codec.type(), words.at(), buffer);
  }
  outbox_.add(std::move(message), bytes);
}

void Simulation::startJob(Callback<std::string(const JobId&)> work, Callback<void(const JobResult&)> done,
                          std::source_location where) {
  const std::uint64_t number = ++jobsStarted_;
  const bool awaited = static_cast<bool>(done);
  if (awaited) hooks_.jobs.emplace(number, std::move(done));
  // A match that starts again keeps its id, but not its seed.
  const std::uint64_t series = setup_.secret.derive("jobs").number() + jobSeries_;
  JobId id{setup_.id + '-' + std::to_string(series % 1'000'000'000'000) + '-' + std::to_string(number)};
  auto inRole = [body = std::move(work), own = std::move(id)] {
    const InRole role{&ThreadRole::inJob, true};
    return body(own);
  };
  outbox_.requests.emplace_back(request::Job{number, std::move(inRole), where, jobOrigin_, awaited});
}

void Simulation::apply(const record::Join& event) {
  // First, so that the person finds the bot's place free.
  while (Player* bot = event.info.spectator ? nullptr : bots_.surplus(1))
    unseat(static_cast<Participant&>(*bot), EndReason::Replaced);
  jobOrigin_ = {request::JobOrigin::Event::Join, event.player};
  outbox_.requests.emplace_back(request::Arrived{event.player});
  seat(event);
}

void Simulation::seat(const record::Join& event) {
  Participant& player = roster_.add(std::make_unique<Participant>(*this, event.player, event.info));
  player.budget = type_.rules.budget;
  player.viewTime = tick_ * viewTimePerTick;
  if (inputType() && !player.isSpectator()) player.inputValue = inputType()->access->make();
  fire(player.isSpectator() ? hooks_.spectate : hooks_.join, player);
}

void Simulation::apply(const record::Drop& event) {
  Participant* player = roster_.find(event.player);
  if (!player) return;
  player->isConnected = false;
  if (!player->isSpectator()) fire(hooks_.drop, *player);
}

void Simulation::apply(const record::Resume& event) {
  Participant* player = roster_.find(event.player);
  if (!player) return;
  player->isConnected = true;
  if (!player->isSpectator()) fire(hooks_.resume, *player);
}

void Simulation::apply(const record::Leave& event) {
  jobOrigin_ = {request::JobOrigin::Event::Leave, event.player};
  if (Participant* player = roster_.find(event.player)) unseat(*player, event.reason);
}

void Simulation::unseat(Participant& player, EndReason reason) {
  roster_.unlist(player);
  if (!player.isSpectator()) fire(hooks_.leave, player, reason);
  // At the close, entities go with the scene, and players are still needed for the last messages.
  if (closing_) return;
  attempt([&] { ownership_.removeEntitiesOf(player); });
  roster_.erase(player.id());
}

void Simulation::apply(const record::NoShow& event) { fire(hooks_.noShow, event.info); }

void Simulation::apply(const record::MoveFailed& event) {
  if (Participant* player = roster_.find(event.player)) fire(hooks_.moveFailed, *player, event.reason);
}

void Simulation::apply(const record::Message& event) {
  Participant* player = roster_.find(event.player);
  if (!player || !handles(event.type)) return;
  const MessageType& declared = game_.declared().messages[event.type];
  const std::shared_ptr<MatchHooks::MessageHandler> handler = hooks_.messages[event.type];
  Reply reply;
  reply.simulation_ = self_;
  reply.player_ = event.player;
  reply.type_ = event.type;
  reply.request_ = event.request;

  auto deliver = [&](void* object) {
    const RecordRefs refs{*record_, world_};
    thread_local Quantized value;
    static_cast<void>(
        record_->readMessage(event, declared.codec.type().root, value));  // it was checked on its way in
    declared.codec.fromWords(value.at(), object, &refs);
    const auto handle = [&] { (*handler)(*player, object, event.tick, reply); };
    const auto error = runHandler(std::ref(handle), reply);  // by reference, which allocates nothing
    if (error) refuseFailed(*player, event, error);
  };
  declared.withTemporary([](void* object, void* use) { (*static_cast<decltype(deliver)*>(use))(object); },
                         &deliver);
}

void Simulation::apply(const record::JobDone& event) {
  if (const auto awaited = hooks_.jobs.extract(event.job)) awaited.mapped()(event.result);
}

void Simulation::apply(const record::Command& event) {
  const auto found = hooks_.commands.find(event.name);
  Outcome<std::string> result =
      ApiError{ErrorCode::NotFound, "the match has no command \"" + event.name + '"'};
  if (found != hooks_.commands.end()) {
    if (const auto error =
            runHandler([&] { result = (*std::shared_ptr{found->second})(event.argument); }, {})) {
      const std::string text = "the command \"" + event.name + "\" threw: " + describeError(error);
      outbox_.failures.push_back({PlayerId::None, text});
      result = ApiError{ErrorCode::BadRequest, text};
    }
  }
  outbox_.requests.emplace_back(request::Answer{event.number, std::move(result)});
}

std::exception_ptr Simulation::runHandler(const std::function<void()>& handler, const Reply& own) {
  const Outbox::Mark before = outbox_.mark();
  const std::uint64_t jobsBefore = jobsStarted_;
  const TimerId timerBefore = timers_.newest();
  std::exception_ptr error = branch_.attempt(handler);
  if (!error) return error;
  timers_.cancelAfter(timerBefore);
  hooks_.jobs.erase(hooks_.jobs.upper_bound(jobsBefore), hooks_.jobs.end());
  outbox_.dropSince(before, [&](const Outgoing& message) {
    return message.kind != MessageKind::Plain &&
           (message.player != own.player_ || message.request != own.request_);
  });
  return error;
}

void Simulation::refuseFailed(Participant& player, const record::Message& message,
                              const std::exception_ptr& error) {
  constexpr double failuresAtOnce = 30;
  constexpr double forgivenPerSecond = 0.5;
  const MessageType& type = game_.declared().messages[message.type];
  outbox_.failures.push_back(
      {message.player, "the handler of \"" + type.codec.type().name() + "\" threw: " + describeError(error)});
  const std::string_view reason = handlerFailedNotice;
  if (type.options.reliable) {
    post({.kind = MessageKind::Refusal,
          .type = message.type,
          .request = message.request,
          .player = message.player},
         &reason);
  }
  const auto ticks = static_cast<double>(tick_ - std::exchange(player.lastFailure, tick_));
  player.failures = 1 + std::max(0.0, player.failures - ticks * forgivenPerSecond / game_.ticksPerSecond());
  if (player.failures > failuresAtOnce)
    outbox_.requests.emplace_back(request::Kick{message.player, "too many of its messages failed"});
}

void Simulation::apply(const record::Pause& event) {
  paused_ = event.paused;
  if (paused_) return;
  world_.isMounted() ? world_.resume() : world_.mount();
}

void Simulation::apply(const record::Queued& event) {
  if (Participant* player = roster_.find(event.player)) player->queued = event.bytes;
}

void Simulation::apply(const record::Drain& /*event*/) { fire(hooks_.drain); }

void Simulation::apply(const record::Close& event) {
  closing_ = true;
  fire(hooks_.close, event.reason);
  // After an error, a tick may have been left half done.
  if (listeningViews() && event.reason != EndReason::Error) attempt([this] { views_->showLastState(); });
  while (!roster_.players().empty()) apply(record::Leave{roster_.players().front()->id(), event.reason});
}

}  // namespace matchwood::hosting
