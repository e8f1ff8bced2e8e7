#include "netcode/reconciler.hpp"

#include "netcode/precision.hpp"

namespace matchwood::client_detail {
namespace {

using Part = StateLayout::Part;

/// A spawn may come in a later datagram than the state that caused it, so it is awaited for a quarter second.
constexpr std::uint32_t spawnWaitsPerSecond = 4;
constexpr double invisibleError = 1e-6;
/// An entity whose state is more ticks behind its snapshot is taken to have rested until then.
constexpr std::uint64_t mostTicksBehind = 16;

/// Ends a scene, also when the game's code throws.
struct Running {
  StepScene& scene;
  ~Running() { scene.end(); }
};

}  // namespace

Reconciler::Reconciler(Client& client, std::vector<std::string> names, PredictorHooks hooks,
                       PredictionOptions options, Choice choice)
    : scene(client.replica(), cast),
      client_(client),
      names_(std::move(names)),
      hooks_(std::move(hooks)),
      options_(std::move(options)),
      choice_(std::move(choice)) {
  if (names_.empty() || !hooks_.step)
    throw std::invalid_argument("prediction needs a component and a step function");
  if (!hooks_.save != !hooks_.restore)
    throw std::invalid_argument("prediction needs both save and restore, or neither");
  if (!(options_.smoothing.count() >= 0 && options_.snapDistance >= 0 && options_.tolerance >= 0))
    throw std::invalid_argument("smoothing, snapDistance and tolerance must be 0 or more");
}

void Reconciler::joined(const control::Joined& session) {
  follower.joined(session, first());
  releaseAll(session.reconcile && schema_ == client_.replica().schema());
  input_ = nullptr;
  newest_ = applied_ = 0;
  schema_ = client_.replica().schema();
  if (!schema_ || !session.input) return;
  const TypeInfo& input = schema_->inputs[*session.input];
  if (!options_.matches.empty() && std::ranges::count(options_.matches, session.match) == 0) return;
  if (options_.input.empty() || options_.input == input.name()) bind(input);
}

void Reconciler::schemaEnds() {
  input_ = nullptr;
  releaseAll(false);
}

void Reconciler::bind(const TypeInfo& input) {
  cast.layout = {*schema_, names_, options_.teleports, choice_ != nullptr};
  if (!options_.spawnKey.empty()) {
    spawnKey_ = placeOf(*schema_, options_.spawnKey);
    if (spawnKey_.field->kind > FieldKind::UInt64)
      throw std::invalid_argument('"' + options_.spawnKey + "\" is no integer");
  }
  inputs_.assign(predictionSlots * input.words(), 0);
  aheadInput_.assign(input.words(), 0);
  server_.assign(cast.layout.width, 0);
  std::vector<const TypeInfo*> types;
  types.reserve(cast.layout.parts.size());
  for (const Part& part : cast.layout.parts) types.push_back(part.type);
  if (!hooks_.bind || hooks_.bind(types, input)) input_ = &input;
}

void Reconciler::release(const std::function<bool(const Actor&)>& test, bool fades) {
  for (const auto& actor : cast.all()) {
    if (test(*actor)) actor->role = Actor::Role::Gone;
  }
  cast.removeIf([&](const Actor& actor) { return !(fades && choice_ && actor.wasShown) && test(actor); });
  cast.arrange();
  if (cast.ids().empty()) spawns.withdraw(UINT64_MAX);
}

void Reconciler::releaseAll(bool fades) {
  release([](const Actor& /*any*/) { return true; }, fades);
}

std::span<FieldRef> Reconciler::stateOfOne() {
  refs_.clear();
  if (choice_) return refs_;
  for (const Part& part : cast.layout.parts) refs_.push_back(part.in(cast.all().front()->working));
  return refs_;
}

void Reconciler::step(const Word* input, std::uint64_t number, bool replaying) {
  const Running running{scene};
  // The server takes inputs while it waits or is paused, but runs no system.
  if (client_.matchState() != MatchState::Running) return;
  scene.begin(*input_, input);
  PredictionStep tick{choice_ ? FieldView{input_->root, input} : scene.inputOf(first()), *this};
  tick.state = stateOfOne();
  tick.number = number;
  tick.delta = static_cast<float>(1000.0 / client_.ticksPerSecond() / 1000);
  tick.replaying = replaying;
  scene.carryAll();
  hooks_.step(tick);
  scene.carryAll();
}

void Reconciler::advance(std::uint64_t number, bool replaying) {
  bool isOverruled = false;
  for (const auto& actor : cast.all()) {
    if (actor->role == Actor::Role::Gone) continue;
    isOverruled |= actor->confirmed == number;
    if (actor->since >= number) continue;
    // What the server has told stays. The others still need it to take part.
    actor->working = actor->confirmed == number ? actor->ahead.data() : actor->stateAfter(number);
    std::copy_n(actor->stateAfter(number - 1), cast.layout.width, actor->working);
  }
  aheadIsStale_ = true;
  trying_ = false;
  step(inputAt(number), number, replaying);
  if (!hooks_.save) return;
  hooks_.save(number % predictionSlots);
  if (!isOverruled) return;
  restore(number % predictionSlots, number);
  hooks_.save(number % predictionSlots);
}

void Reconciler::restore(std::optional<std::size_t> slot, std::uint64_t number) {
  if (!hooks_.restore) return;
  const Running running{scene};
  for (const auto& actor : cast.all()) {
    if (actor->role != Actor::Role::Gone && actor->since <= number)
      actor->working = actor->stateAfter(number);
  }
  scene.begin(*input_, inputAt(number));
  hooks_.restore(slot, stateOfOne());
}

void Reconciler::inputTaken(std::uint64_t number, std::span<const Word> input) {
  if (!input_) return;
  newest_ = number;
  std::ranges::copy(input, inputAt(number));
  if (!cast.ids().empty()) advance(number, false);
}

void Reconciler::chooseOne(const SnapshotInfo& snapshot, Verdict& verdict) {
  const ReplicaEntity* chosen = follower.choose(client_.replica(), cast.layout, first());
  if (!chosen || chosen->id() != first()) releaseAll(false);
  if (chosen) hear(*chosen, snapshot, verdict);
  if (verdict.heard) follower.tookUp();
}

void Reconciler::chooseGroup(const SnapshotInfo& snapshot, Verdict& verdict) {
  const Replica& replica = client_.replica();
  const auto isLost = [&](const Actor& actor) {
    const ReplicaEntity* entity = replica.find(actor.id);
    return !entity || !cast.layout.canPredict(*entity);
  };
  release(std::ref(isLost), true);
  for (const ReplicaEntity* entity : replica.entities()) {
    if (!cast.layout.canPredict(*entity)) continue;
    Actor* actor = cast.find(entity->id());
    if (actor && actor->role == Actor::Role::Gone) actor = nullptr;
    bool chosen = actor && actor->role == Actor::Role::Chosen;
    errors.shield([&] { chosen = choice_(*entity, cast.layout.isOwn(*entity)); });
    if (actor) actor->role = chosen ? Actor::Role::Chosen : Actor::Role::Leaving;
    if (actor || chosen) hear(*entity, snapshot, verdict);
  }
}

bool Reconciler::load(const ReplicaEntity& entity, Actor& actor) {
  bool changed = false;
  for (const Part& part : cast.layout.parts) {
    const std::optional<FieldView> exact = entity.find(part.exact);
    const std::optional<FieldView> rounded = entity.find(part.component);
    std::ranges::copy(exact ? exact->words() : std::span{part.type->defaults.words},
                      server_.data() + part.offset);
    if (!exact && rounded) convertValue(*rounded, part.in(server_.data()));
    const bool has = exact || rounded;
    changed |= actor.has[part.index] != has;
    actor.has[part.index] = has;
  }
  const bool own = cast.layout.isOwn(entity);
  const bool wasOwn = std::exchange(actor.own, own);
  actor.owner = entity.owner();
  if (own) return changed || !wasOwn;
  // One that is being handed back goes on as it did, which keeps its motion even.
  if (actor.role == Actor::Role::Leaving) {
    if (wasOwn) actor.input.assign(inputAt(newest_), inputAt(newest_) + input_->words());
    return changed;
  }
  readSharedInput(&entity, *input_, sharedInput_);
  actor.input.swap(sharedInput_);
  return changed || wasOwn || actor.input != sharedInput_;
}

double Reconciler::distanceToServer(const ReplicaEntity& entity, const Word* mine) {
  const StateLayout& layout = cast.layout;
  // A rider is judged by its offset. Its place in the world follows from a base that may be a guess.
  const NetId base = layout.baseOf(mine);
  if (base == layout.baseOf(server_.data()) && client_.replica().find(base))
    layout.pose->copy(layout.position->in(mine), layout.position->in(server_.data()));
  double most = 0;
  for (const Part& part : layout.parts) {
    const FieldRef told = part.in(server_.data());
    most = std::max(most, entity.find(part.exact) ? difference(*part.declared, part.in(mine), told)
                                                  : refine(*part.declared, part.in(mine), told));
  }
  return most;
}

void Reconciler::hear(const ReplicaEntity& entity, const SnapshotInfo& snapshot, Verdict& verdict) {
  const bool own = cast.layout.isOwn(entity);
  const std::uint64_t tick = own && snapshot.first ? snapshot.tick : std::min(entity.tick(), snapshot.tick);
  if (own && tick != snapshot.tick) return;
  Actor* actor = cast.find(entity.id());
  if (!actor) actor = &cast.add(entity.id());
  if (actor->role == Actor::Role::Gone) {
    actor->role = Actor::Role::Chosen;
    actor->isNew = true;
  }
  verdict.heard = true;
  if (!actor->isNew && tick <= actor->heard) return;
  const std::uint64_t exactly =
      snapshot.input - std::min({snapshot.tick - tick, mostTicksBehind, snapshot.input});
  const std::uint64_t number = kept(exactly);
  const bool changed = load(entity, *actor);
  const bool remembered = !actor->isNew && number == exactly && number >= actor->since;
  const double distance = remembered ? distanceToServer(entity, actor->stateAfter(number)) : HUGE_VAL;
  verdict.compared |= !actor->isNew;
  actor->heard = tick;
  actor->confirmed = number;
  if (remembered && !changed && std::equal(server_.begin(), server_.end(), actor->stateAfter(number))) return;

  // Within the tolerance the server's state is adopted too, or rounding would add up to a correction.
  const bool isWrong = distance > options_.tolerance || (own && !choice_ && options_.tolerance == 0);
  // Until the server has applied an input, no input is known to belong to any tick.
  const bool counts = !actor->isNew && actor->role == Actor::Role::Chosen && (!choice_ || snapshot.input > 0);
  if (isWrong && counts && (!verdict.wrong || (own && !verdict.wrong->own))) verdict.wrong = actor;
  std::ranges::copy(server_, actor->stateAfter(number));
  if (!remembered) actor->since = number;
  verdict.replay(number);
}

void Reconciler::snapshotArrived(const SnapshotInfo& snapshot) {
  if (!input_ || snapshot.input > newest_) return;
  for (const auto& actor : cast.all())
    std::copy_n(actor->stateAfter(newest_), cast.layout.width, actor->was.begin());
  const bool isShifted = tickOf(snapshot.input) != snapshot.tick;
  tickOffset_ = snapshot.tick - snapshot.input;
  applied_ = snapshot.input;
  Verdict verdict;
  choice_ ? chooseGroup(snapshot, verdict) : chooseOne(snapshot, verdict);
  cast.arrange();
  if (!verdict.heard) return;

  stats.snapshots += verdict.compared ? 1 : 0;
  if (std::exchange(scene.hasReadReplica, false) || (isShifted && hasReadTick))
    verdict.replay(kept(snapshot.input));
  if (verdict.replayFrom) {
    const bool goesOn = std::ranges::any_of(
        cast.all(), [](const auto& actor) { return !actor->isNew && actor->role != Actor::Role::Gone; });
    Correction correction = replay(*verdict.replayFrom, verdict.wrong, goesOn);
    correction.tick = snapshot.tick;
    stats.corrections += verdict.wrong ? 1 : 0;
    if (verdict.wrong) onCorrection(correction);
  }
  const std::uint64_t wait = client_.ticksPerSecond() / spawnWaitsPerSecond;
  spawns.withdraw(snapshot.input - std::min(snapshot.input, wait));
}

Correction Reconciler::replay(std::uint64_t base, const Actor* wrong, bool goesOn) {
  const bool saved = goesOn && base >= oldest_;
  if (!saved) oldest_ = base;
  aheadIsStale_ = true;
  spawns.doubtAfter(std::max(base, applied_));
  // A step that throws must not leave an actor without its states.
  errors.shield([&] {
    restore(saved ? std::optional<std::size_t>{base % predictionSlots} : std::nullopt, base);
    if (hooks_.save) hooks_.save(base % predictionSlots);
  });
  for (std::uint64_t number = base + 1; number <= newest_; ++number)
    errors.shield([&] { advance(number, true); });

  Correction correction;
  for (const auto& actor : cast.all()) {
    if (actor->role == Actor::Role::Gone) continue;
    const Correction made = smooth(*actor);
    if (actor.get() == wrong) correction = made;
  }
  correction.replayed = newest_ - base;
  return correction;
}

Correction Reconciler::smooth(Actor& actor) const {
  const StateLayout& layout = cast.layout;
  const Word* now = actor.stateAfter(newest_);
  if (std::exchange(actor.isNew, false)) {
    if (!actor.wasShown) std::copy_n(now, layout.width, actor.shown.begin());
    actor.was = actor.shown;
    std::ranges::fill(actor.error, 0);
  }
  Correction correction{.teleported = layout.teleports(actor.was.data(), now), .entity = actor.id};
  for (const Part& part : layout.parts) {
    double* error = actor.error.data() + part.offset;
    const double distance = part.blender.addError(actor.was.data() + part.offset, now + part.offset,
                                                  options_.snapDistance, error);
    if (part.index == 0) correction.distance = distance;
    if (&part == layout.attachment && layout.baseOf(actor.was.data()) != layout.baseOf(now))
      std::fill_n(error, part.type->words(), 0);
  }
  if (correction.teleported) std::ranges::fill(actor.error, 0);
  return correction;
}

bool Reconciler::expectSpawn(std::int64_t key, std::uint64_t input) {
  if (!spawnKey_.field) throw std::logic_error("to predict spawns, set PredictionOptions::spawnKey");
  return !trying_ && input > applied_ && spawns.expect(key, input);
}

void Reconciler::spawned(const ReplicaEntity& arrived) {
  if (!choice_) follower.spawned(arrived.id());
  if (!input_ || !spawnKey_.field) return;
  const std::optional<FieldView> component = arrived.find(spawnKey_.component);
  if (!component || arrived.owner() != client_.session().player) return;
  spawns.match(FieldView{*spawnKey_.field, component->at().member(spawnKey_)}.integer(), arrived.id());
}

void Reconciler::despawned(const ReplicaEntity& gone, DespawnReason reason) {
  follower.despawned(gone.id(), reason);
  if (!cast.find(gone.id())) return;
  release([id = gone.id()](const Actor& actor) { return actor.id == id; }, reason != DespawnReason::Reset);
}

void Reconciler::lookAhead() {
  const std::span<const Word> held = client_.inputRecord()->words();
  if (!std::exchange(aheadIsStale_, false) && std::ranges::equal(held, aheadInput_)) return;
  std::ranges::copy(held, aheadInput_.begin());
  for (const NetId id : cast.ids()) {
    Actor& actor = *cast.find(id);
    actor.working = actor.ahead.data();
    std::copy_n(actor.stateAfter(newest_), cast.layout.width, actor.working);
  }
  trying_ = true;
  step(aheadInput_.data(), newest_ + 1, true);
  restore(newest_ % predictionSlots, newest_);
}

void Reconciler::show(transport::Time now) {
  const transport::Time matchTime = client_.matchTime(now);
  const std::chrono::duration<double> elapsed = matchTime - std::exchange(lastPoll_, matchTime);
  if (cast.ids().empty()) return;
  const StateLayout& layout = cast.layout;
  const bool between = options_.lookAhead && client_.inputRecord() != nullptr;
  if (between) errors.shield([this] { lookAhead(); });

  const double left = options_.smoothing.count() > 0 ? std::exp(-(elapsed / options_.smoothing)) : 0;
  for (const NetId id : cast.ids()) {
    Actor& actor = *cast.find(id);
    const Word* current = actor.stateAfter(newest_);
    Word* out = actor.shown.data();
    std::copy_n(current, layout.width, out);
    if (between && !layout.teleports(current, actor.ahead.data())) {
      const Word* before = newest_ > actor.confirmed ? actor.stateAfter(newest_ - 1) : nullptr;
      layout.blend(before, current, actor.ahead.data(), client_.tickFraction(), out);
    }
    for (double& part : actor.error) part = std::abs(part) > invisibleError ? part * left : 0;
    for (const Part& part : layout.parts)
      part.blender.applyError(actor.error.data() + part.offset, out + part.offset);
    actor.wasShown = true;
  }
}

std::optional<FieldView> Reconciler::view(std::size_t index, bool forDrawing) const {
  if (index >= names_.size())
    throw std::invalid_argument("there is no predicted component " + std::to_string(index));
  Actor* actor = cast.find(first());
  if (!actor) return std::nullopt;
  return cast.layout.parts[index].in(forDrawing ? actor->shown.data() : actor->stateAfter(newest_));
}

std::optional<FieldView> Reconciler::predicted(NetId id, std::size_t component) const {
  Actor* actor = cast.find(id);
  const Part* part = actor && actor->role != Actor::Role::Gone ? cast.layout.partOf(component) : nullptr;
  if (!part || !actor->has[part->index]) return std::nullopt;
  if (!scene.isRunning()) return part->in(actor->stateAfter(newest_));
  return actor->working ? std::optional<FieldView>{part->in(actor->working)} : std::nullopt;
}

}  // namespace matchwood::client_detail
