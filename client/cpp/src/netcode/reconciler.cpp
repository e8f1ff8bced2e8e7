#include "netcode/reconciler.hpp"

namespace matchwood::client_detail {
namespace {

/// A spawn may come in a later datagram than the state that caused it, so it is awaited for a quarter second.
constexpr std::uint32_t spawnWaitsPerSecond = 4;
constexpr double invisibleError = 1e-6;

}  // namespace

Reconciler::Reconciler(Client& client, std::vector<std::string> names, PredictorHooks hooks,
                       PredictionOptions options)
    : client_(client), names_(std::move(names)), hooks_(std::move(hooks)), options_(std::move(options)) {
  if (names_.empty() || !hooks_.step)
    throw std::invalid_argument("prediction needs a component and a step function");
  if (!hooks_.save != !hooks_.restore)
    throw std::invalid_argument("prediction needs both save and restore, or neither");
  if (!(options_.smoothing.count() >= 0 && options_.snapDistance >= 0 && options_.tolerance >= 0))
    throw std::invalid_argument("smoothing, snapDistance and tolerance must be 0 or more");
}

void Reconciler::joined(const control::Joined& session) {
  if (entity != NetId::None) resumed_ = entity;
  if (!session.reconcile) resumed_ = NetId::None;
  release();
  if (!session.resumed) wanted_ = NetId::None;
  input_ = nullptr;
  newest_ = 0;
  schema_ = client_.replica().schema();
  if (!schema_ || !session.input) return;
  const TypeInfo& input = schema_->inputs[*session.input];
  if (!options_.matches.empty() && std::ranges::count(options_.matches, session.match) == 0) return;
  if (options_.input.empty() || options_.input == input.name()) bind(input);
}

void Reconciler::bind(const TypeInfo& input) {
  parts_.clear();
  width_ = 0;
  std::vector<const TypeInfo*> types;
  for (const std::string& name : names_) {
    const std::size_t declared = placeOf(*schema_, name).component;
    const auto& all = schema_->components;
    const auto exact =
        std::ranges::find_if(all, [&](const ComponentInfo& info) { return info.exactOf == declared; });
    if (exact == all.end())
      throw std::invalid_argument("the server has not declared \"" + name + "\" with predict()");
    parts_.push_back({static_cast<std::size_t>(exact - all.begin()), &all[declared].root, &exact->root,
                      width_, Blender{all[declared].root, exact->root, {}}});
    types.push_back(&*exact);
    width_ += exact->words();
  }
  markers_.clear();
  for (const std::string& path : options_.teleports) {
    const auto name =
        std::ranges::find(names_, schema_->components[placeOf(*schema_, path).component].name());
    if (name == names_.end()) throw std::invalid_argument('"' + path + "\" is not in a predicted component");
    const Part& part = parts_[name - names_.begin()];
    const FieldPlace place = placeIn(*part.root, std::string_view{path}.substr(name->size()));
    markers_.emplace_back(part.offset + place.offset, part.offset + place.offset + place.field->words);
  }
  if (!options_.spawnKey.empty()) {
    spawnKey_ = placeOf(*schema_, options_.spawnKey);
    if (spawnKey_.field->kind > FieldKind::UInt64)
      throw std::invalid_argument('"' + options_.spawnKey + "\" is no integer");
  }
  inputs_.assign(predictionSlots * input.words(), 0);
  aheadInput_.assign(input.words(), 0);
  states_.assign(predictionSlots * width_, 0);
  for (auto* state : {&server_, &was_, &ahead_, &shown_}) state->assign(width_, 0);
  error_.assign(width_, 0);
  if (!hooks_.bind || hooks_.bind(types, input)) input_ = &input;
}

void Reconciler::follow(NetId chosen) {
  wanted_ = chosen;
  chosenByHand_ = true;
  resumed_ = NetId::None;
}

void Reconciler::release() {
  entity = NetId::None;
  spawns.withdraw(UINT64_MAX);
}

std::span<FieldRef> Reconciler::refsTo(Word* state) {
  refs_.clear();
  for (const Part& part : parts_) refs_.emplace_back(*part.root, state + part.offset);
  return refs_;
}

void Reconciler::step(Word* state, const Word* input, std::uint64_t number, bool replaying) {
  // The server takes inputs while it waits or is paused, but runs no system.
  if (client_.matchState() != MatchState::Running) return;
  PredictionStep tick{FieldView{input_->root, input}, *this};
  tick.state = refsTo(state);
  tick.number = number;
  tick.delta = static_cast<float>(1000.0 / client_.ticksPerSecond() / 1000);
  tick.replaying = replaying;
  hooks_.step(tick);
}

void Reconciler::advance(std::uint64_t number, bool replaying) {
  std::copy_n(stateAfter(number - 1), width_, stateAfter(number));
  aheadIsStale_ = true;
  trying_ = false;
  step(stateAfter(number), inputAt(number), number, replaying);
  if (hooks_.save) hooks_.save(number % predictionSlots);
}

void Reconciler::restore(std::optional<std::size_t> slot, Word* state) {
  if (hooks_.restore) hooks_.restore(slot, refsTo(state));
}

void Reconciler::inputTaken(std::uint64_t number, std::span<const Word> input) {
  if (!input_) return;
  newest_ = number;
  std::ranges::copy(input, inputAt(number));
  if (entity != NetId::None) advance(number, false);
}

const ReplicaEntity* Reconciler::choose() const {
  const auto fits = [this](const ReplicaEntity* candidate) {
    return candidate && std::ranges::all_of(parts_, [&](const Part& part) {
             return candidate->find(part.component).has_value();
           });
  };
  const auto arrival = [this](const ReplicaEntity* candidate) {
    const auto found = arrivals_.find(candidate->id());
    return found != arrivals_.end() ? found->second : 0;
  };
  const NetId current = entity != NetId::None ? entity : resumed_;
  const ReplicaEntity* chosen = client_.replica().find(chosenByHand_ ? wanted_ : current);
  if (fits(chosen)) return chosen;
  if (wanted_ != NetId::None) return nullptr;
  chosen = nullptr;
  // Only its owner is sent an entity's full-precision copies.
  for (const ReplicaEntity* candidate : client_.replica().entities()) {
    if (fits(candidate) && (!chosen || arrival(candidate) < arrival(chosen))) chosen = candidate;
  }
  return chosen;
}

void Reconciler::snapshotArrived(const SnapshotInfo& snapshot) {
  if (!input_ || snapshot.input > newest_) return;
  const ReplicaEntity* own = choose();
  chosenByHand_ = wanted_ != NetId::None;
  if (!own || own->id() != entity) release();
  if (!own || (!snapshot.first && own->tick() != snapshot.tick)) return;
  for (const Part& part : parts_)
    std::ranges::copy(own->find(part.component)->words(), server_.data() + part.offset);

  const bool known = std::exchange(entity, own->id()) == own->id();
  resumed_ = NetId::None;
  stats.snapshots += known ? 1 : 0;
  const bool remembered = known && snapshot.input >= oldest_ && newest_ - snapshot.input < predictionSlots;
  if (!remembered || !std::equal(server_.begin(), server_.end(), stateAfter(snapshot.input))) {
    // Within the tolerance the server's state is adopted too, or rounding would add up to a correction.
    const bool tolerated = remembered && isNearServer(stateAfter(snapshot.input));
    const Correction correction = replay(snapshot, known);
    if (known && !tolerated) {
      ++stats.corrections;
      onCorrection(correction);
    }
  }
  const std::uint64_t wait = client_.ticksPerSecond() / spawnWaitsPerSecond;
  spawns.withdraw(snapshot.input - std::min(snapshot.input, wait));
}

bool Reconciler::isNearServer(const Word* state) const {
  return options_.tolerance > 0 && std::ranges::all_of(parts_, [&](const Part& part) {
           return difference(*part.declared, {*part.root, state + part.offset},
                             {*part.root, server_.data() + part.offset}) <= options_.tolerance;
         });
}

Correction Reconciler::replay(const SnapshotInfo& snapshot, bool known) {
  const std::uint64_t base = newest_ - std::min<std::uint64_t>(newest_ - snapshot.input, predictionSlots - 1);
  const bool saved = known && base >= oldest_;
  std::copy_n(stateAfter(newest_), width_, was_.begin());
  std::ranges::copy(server_, stateAfter(base));
  oldest_ = base;
  aheadIsStale_ = true;
  restore(saved ? std::optional<std::size_t>{base % predictionSlots} : std::nullopt, stateAfter(base));
  if (hooks_.save) hooks_.save(base % predictionSlots);
  spawns.doubtAfter(base);
  for (std::uint64_t number = base + 1; number <= newest_; ++number) advance(number, true);

  const Word* now = stateAfter(newest_);
  Correction correction{snapshot.tick, newest_ - base, 0, teleports(was_.data(), now)};
  for (const Part& part : parts_) {
    const double distance = part.blender.addError(was_.data() + part.offset, now + part.offset,
                                                  options_.snapDistance, error_.data() + part.offset);
    if (&part == &parts_.front()) correction.distance = distance;
  }
  if (!known || correction.teleported) std::ranges::fill(error_, 0);
  if (!known) std::copy_n(now, width_, shown_.begin());
  return correction;
}

bool Reconciler::teleports(const Word* from, const Word* to) const {
  return std::ranges::any_of(markers_, [&](const auto& range) {
    return !std::equal(from + range.first, from + range.second, to + range.first);
  });
}

bool Reconciler::expectSpawn(std::int64_t key, std::uint64_t input) {
  if (!spawnKey_.field) throw std::logic_error("to predict spawns, set PredictionOptions::spawnKey");
  return !trying_ && spawns.expect(key, input);
}

void Reconciler::spawned(const ReplicaEntity& arrived) {
  arrivals_[arrived.id()] = ++arrived_;
  if (!input_ || !spawnKey_.field) return;
  const std::optional<FieldView> component = arrived.find(spawnKey_.component);
  if (!component || arrived.owner() != client_.session().player) return;
  spawns.match(FieldView{*spawnKey_.field, component->at().member(spawnKey_)}.integer(), arrived.id());
}

void Reconciler::despawned(const ReplicaEntity& gone, DespawnReason reason) {
  // Ids start anew after a reset.
  if (reason == DespawnReason::Reset) wanted_ = resumed_ = NetId::None;
  arrivals_.erase(gone.id());
  if (gone.id() == entity) release();
}

void Reconciler::lookAhead() {
  const std::span<const Word> held = client_.inputRecord()->words();
  if (!std::exchange(aheadIsStale_, false) && std::ranges::equal(held, aheadInput_)) return;
  std::ranges::copy(held, aheadInput_.begin());
  std::copy_n(stateAfter(newest_), width_, ahead_.begin());
  trying_ = true;
  step(ahead_.data(), aheadInput_.data(), newest_ + 1, true);
  restore(newest_ % predictionSlots, stateAfter(newest_));
}

void Reconciler::show(transport::Time now) {
  const transport::Time matchTime = client_.matchTime(now);
  const std::chrono::duration<double> elapsed = matchTime - std::exchange(lastPoll_, matchTime);
  if (entity == NetId::None) return;
  const Word* current = stateAfter(newest_);
  std::copy_n(current, width_, shown_.begin());
  const bool between = options_.lookAhead && client_.inputRecord() != nullptr;
  if (between) lookAhead();

  const double kept = options_.smoothing.count() > 0 ? std::exp(-(elapsed / options_.smoothing)) : 0;
  for (double& part : error_) part = std::abs(part) > invisibleError ? part * kept : 0;
  const bool slides = between && !teleports(current, ahead_.data());
  for (const Part& part : parts_) {
    Word* out = shown_.data() + part.offset;
    const Keyframe before =
        newest_ > oldest_ ? Keyframe{ValueAt{stateAfter(newest_ - 1) + part.offset}, -1} : Keyframe{};
    const Segment segment{
        before, {ValueAt{current + part.offset}, 0}, {ValueAt{ahead_.data() + part.offset}, 1}};
    if (slides) part.blender.blend(segment, client_.tickFraction(), out);
    part.blender.applyError(error_.data() + part.offset, out);
  }
}

std::optional<FieldView> Reconciler::view(std::size_t index, bool forDrawing) const {
  if (index >= names_.size())
    throw std::invalid_argument("there is no predicted component " + std::to_string(index));
  if (entity == NetId::None) return std::nullopt;
  const Word* state = forDrawing ? shown_.data() : states_.data() + newest_ % predictionSlots * width_;
  return FieldView{*parts_[index].root, state + parts_[index].offset};
}

}  // namespace matchwood::client_detail
