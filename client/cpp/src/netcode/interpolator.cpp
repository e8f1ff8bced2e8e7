#include "netcode/interpolator.hpp"

#include "matchwood/protocol/items.hpp"
#include "matchwood/support/trim.hpp"
#include "netcode/spare_boxes.hpp"

namespace matchwood::client_detail {
namespace {

/// Past this many states waiting for one entity, each new one replaces the last.
constexpr std::size_t mostSamples = 256;
constexpr std::size_t untrimmedTracks = 256;
constexpr double leastFade = 0.25;  // seconds

}  // namespace

Interpolator::Interpolator(Client& source, InterpolationOptions options)
    : client(source), options_(std::move(options)) {
  if (options_.maxExtrapolation.count() < 0 || options_.extraDelay.count() < 0) {
    throw std::invalid_argument("maxExtrapolation and extraDelay cannot be negative");
  }
  start(state_, NetId::MatchState);
}

void Interpolator::joined(const control::Joined& session) {
  const bool sameSchema = schema == client.replica().schema();
  if (std::exchange(matchId_, session.matchId) == session.matchId && session.reconcile && sameSchema) return;
  clear();
  if (!sameSchema) bind();
  const double rate = client.ticksPerSecond();
  const auto ticks = [rate](std::chrono::duration<double> time) { return time.count() * rate; };
  timeline = Timeline{{rate, static_cast<double>(session.snapshotInterval), ticks(options_.extraDelay),
                       ticks(options_.maxExtrapolation)}};
}

void Interpolator::clear() {
  messages.deliverAll();
  for (Track* track : order_) {
    if (std::exchange(track->shown, false)) onDespawn(track->entity, DespawnReason::Reset);
    track->ended = true;
  }
  sweep();
  start(state_, NetId::MatchState);
}

void Interpolator::schemaEnds() {
  clear();
  schema.reset();
}

void Interpolator::stateChanged(ClientState now) {
  if (now != ClientState::Ended) return;
  messages.deliverAll();
  matchId_.clear();  // the replica is empty, so a return to the match starts a new timeline
}

void Interpolator::bind() {
  const std::shared_ptr<const Schema> given = client.replica().schema();
  schema.reset();
  if (!given) return;
  for (const auto* paths : {&options_.blended, &options_.stepped}) {
    for (const std::string& path : *paths) placeOf(*given, path);
  }
  markers_.clear();
  for (const std::string& path : options_.teleports) markers_.push_back(placeOf(*given, path));

  typed_.clear();
  components_ = {};
  composer_.reset();
  if (std::optional<PoseWords> pose = PoseWords::of(*given)) composer_.emplace(*this, std::move(*pose));
  schema = given;
}

const Interpolator::Component& Interpolator::component(std::size_t index) {
  return *components_.get(static_cast<std::uint32_t>(index), [&] {
    return std::make_unique<Component>(
        schema->components[index], BlendRules{options_.blended, options_.stepped, options_.detectTeleports});
  });
}

const Interpolator::Typed& Interpolator::typed(const std::type_info& type) {
  for (const Typed& known : typed_) {
    if (*known.type == type) return known;
  }
  const Declaration& declaration = client.replica().declarationOf(type);
  const std::size_t index = placeOf(*schema, declaration.name()).component;
  return typed_.emplace_back(Typed{&type, index, Codec{declaration, component(index).type}});
}

void Interpolator::start(Track& track, NetId id) {
  track.entity.source_ = this;
  track.entity.id_ = id;
  track.entity.values_.clear();
  track.samples.clear();
  track.source.clear();
  track.passed = 0;
  track.shown = track.listed = track.ended = track.overwritten = false;
}

Interpolator::Track& Interpolator::trackOf(NetId id) {
  auto found = tracks_.find(id);
  if (found != tracks_.end()) return found->second;
  if (spare_.empty()) {
    found = tracks_.try_emplace(id).first;
  } else {
    spare_.back().key() = id;
    found = tracks_.insert(std::move(spare_.back())).position;
    spare_.pop_back();
  }
  start(found->second, id);
  return *order_.emplace_back(&found->second);
}

const InterpolatedEntity* Interpolator::find(NetId id) const {
  const auto found = tracks_.find(id);
  return found != tracks_.end() && found->second.shown ? &found->second.entity : nullptr;
}

std::optional<FieldRef> Interpolator::overwrite(NetId id, std::size_t index) {
  Track& track = tracks_.at(id);
  ComponentValues& values = track.entity.values_;
  const std::optional<ValueAt> value = values.find(index);
  if (!value) return std::nullopt;
  if (!std::exchange(track.overwritten, true)) track.plain = values;
  return FieldRef{component(index).type.root, values.writable(*value)};
}

double Interpolator::localTicks(transport::Time time) const {
  return std::chrono::duration<double>(client.matchTime(time) - *origin_).count() * client.ticksPerSecond();
}

void Interpolator::snapshotArrived(const SnapshotInfo& snapshot) {
  if (!schema) return;
  if (!origin_) origin_ = client.matchTime(snapshot.arrived);
  timeline.expect(client.snapshotInterval(), client.pace());
  timeline.arrived(snapshot.tick, localTicks(snapshot.arrived));
  if (snapshot.last) timeline.finish();
  sampleAll();
}

void Interpolator::sampleAll() {
  const Replica& replica = client.replica();
  if (std::exchange(stored_, replica.stats().stored) == replica.stats().stored) return;
  if (unswept_) sweep();
  if (std::exchange(epoch_, replica.epoch()) != replica.epoch() && order_.empty())
    start(state_, NetId::MatchState);
  for (const ReplicaEntity* entity : replica.entities()) {
    sample(trackOf(entity->id()), *entity, static_cast<double>(entity->tick()));
  }
  sample(state_, replica.state(), static_cast<double>(replica.tick()));
}

ComponentValues& Interpolator::append(Track& track, double tick, std::optional<DespawnReason> gone) {
  if (track.samples.size() < mostSamples) {
    track.samples.emplace_back();
    if (!spareValues_.empty()) {
      track.samples.back().values = std::move(spareValues_.back());
      spareValues_.pop_back();
    }
  }
  Sample& sample = track.samples.back();
  sample.tick = tick;
  sample.gone = gone;
  sample.values.clear();
  return sample.values;
}

void Interpolator::sample(Track& track, const ReplicaEntity& entity, double tick) {
  const Sample* last = track.samples.empty() || track.samples.back().gone ? nullptr : &track.samples.back();
  // A streamed value can arrive while its entity's tick stands still.
  if (last && tick <= last->tick && entity.values() == track.source) return;
  const bool replacesLast = last && tick <= last->tick;
  const bool ranOut =
      last && track.passed == track.samples.size() && last->tick < timeline.tick() && timeline.tick() < tick;

  ComponentValues& values = sampled_;
  recycle(values);
  for (const auto [index, value] : entity.values()) {
    if (index >= schema->components.size() || schema->components[index].exactOf) continue;
    const Component& held = component(index);
    const std::optional<ValueAt> source =
        last && held.type.root.boxes > 0 ? track.source.find(index) : std::nullopt;
    const std::optional<ValueAt> made = source ? last->values.find(index) : std::nullopt;
    held.blender.unquantize(value, values.append(index, held.type.root),
                            made ? std::optional{Blender::Earlier{*source, *made}} : std::nullopt);
  }
  track.source = entity.values();
  // Going on from what is on screen avoids a jump.
  if (ranOut) append(track, timeline.tick()) = track.overwritten ? track.plain : track.entity.values_;
  (replacesLast ? track.samples.back().values : append(track, tick)) = values;
}

void Interpolator::despawned(const ReplicaEntity& entity, DespawnReason reason) {
  const auto found = tracks_.find(entity.id());
  if (found == tracks_.end()) return;
  Track& track = found->second;
  if (reason != DespawnReason::Reset) {
    append(track, static_cast<double>(client.replica().tick()), reason);
    return;
  }
  if (std::exchange(track.shown, false)) onDespawn(track.entity, reason);
  track.ended = unswept_ = true;
}

void Interpolator::polled(transport::Time now) {
  if (schema && timeline.started()) advance(now);
  errors.rethrow();
}

// An entity's first snapshot can be a tick or two after the message that announces it.
bool Interpolator::isDue(const ReceivedMessage& message) const {
  const auto isComing = [this](const ReplicaEntity& named) {
    const auto found = tracks_.find(named.id());
    return found != tracks_.end() && !found->second.shown &&
           found->second.passed < found->second.samples.size();
  };
  return static_cast<double>(message.tick) <= timeline.tick() &&
         std::ranges::none_of(message.named, isComing);
}

void Interpolator::advance(transport::Time now) {
  sampleAll();
  timeline.expect(client.snapshotInterval(), client.pace());
  timeline.advance(localTicks(now));
  const bool playing = client.state() == ClientState::Playing;
  if (playing) {
    ++stats.frames;
    stats.starved += timeline.starved() ? 1 : 0;
    client.setViewTick(timeline.tick());
  }
  // Before the despawns of their tick, and after its spawns.
  const auto due = [this](const ReceivedMessage& message) { return isDue(message); };
  pass(state_);
  messages.deliverWhile(due);
  for (Track* track : order_) pass(*track);
  const double elapsed = std::max(0.0, localTicks(now) - std::exchange(lastFrame_, localTicks(now)));
  overlays(now, elapsed);
  if (composer_) composer_->compose(elapsed, std::max(handOverTicks, leastFade * client.ticksPerSecond()));
  messages.deliverWhile(due);
  if (unswept_) sweep();
}

void Interpolator::pass(Track& track) {
  const bool isEntity = &track != &state_;
  while (!track.ended && track.passed < track.samples.size() &&
         track.samples[track.passed].tick <= timeline.tick()) {
    const std::size_t index = track.passed++;
    if (const std::optional<DespawnReason> gone = track.samples[index].gone) {
      track.ended = track.passed == track.samples.size();
      unswept_ = true;
      if (std::exchange(track.shown, false)) onDespawn(track.entity, *gone);
    } else if (!std::exchange(track.shown, true) && isEntity) {
      show(track);
      if (!std::exchange(track.listed, true)) visible.push_back(&track.entity);
      onSpawn(track.entity);
    }
  }
  // Extrapolation needs two states, and a third to tell whether they are a teleport.
  constexpr std::size_t kept = 3;
  if (track.passed > kept) dropOldest(track, track.passed - kept);
  if (track.shown) show(track);
}

void Interpolator::dropOldest(Track& track, std::size_t count) {
  for (std::size_t index = 0; index < count && spareValues_.size() <= untrimmedTracks + 2 * tracks_.size();
       ++index) {
    spareValues_.push_back(std::move(track.samples[index].values));
    recycle(spareValues_.back());
  }
  track.samples.erase(track.samples.begin(), track.samples.begin() + static_cast<std::ptrdiff_t>(count));
  track.passed -= count;
}

bool Interpolator::teleports(const ComponentValues& from, const ComponentValues& to) const {
  return std::ranges::any_of(markers_, [&](const FieldPlace& marker) {
    const std::optional<ValueAt> before = from.find(marker.component);
    const std::optional<ValueAt> after = to.find(marker.component);
    if (!before || !after) return before.has_value() != after.has_value();
    return !sameValue(*marker.field, before->member(marker), after->member(marker));
  });
}

void Interpolator::show(Track& track) {
  // An index before the first wraps round to one past the last.
  const auto stateAt = [&](std::size_t index) -> const ComponentValues* {
    return index < track.samples.size() && !track.samples[index].gone ? &track.samples[index].values
                                                                      : nullptr;
  };
  const std::size_t current = track.passed - 1;
  ComponentValues& out = track.entity.values_;
  families.move(track.entity.id_, replication::parentIn(out), replication::parentIn(*stateAt(current)));
  track.overwritten = false;
  track.plain.clear();
  recycle(out);
  out = *stateAt(current);

  // An entity that the newest snapshot left out may be at rest, so it is not extrapolated.
  const bool extrapolates =
      track.passed == track.samples.size() && track.samples[current].tick >= timeline.newest();
  const std::size_t from = extrapolates ? current - 1 : current;
  if (!stateAt(from) || !stateAt(from + 1) || teleports(*stateAt(from), *stateAt(from + 1))) return;

  for (const ComponentValues::Entry entry : out) {
    const auto key = [&](std::size_t index) {
      const ComponentValues* state = stateAt(index);
      return state ? Keyframe{state->find(entry.component), track.samples[index].tick} : Keyframe{};
    };
    const Segment segment{key(from - 1), key(from), key(from + 1), key(from + 2)};
    if (!segment.from.value || !segment.to.value) continue;
    const Component& held = component(entry.component);
    held.blender.blend(segment, timeline.tick(), out.writable(entry.value));
    if (composer_ && entry.component == composer_->pose.attachment) {
      const FieldInfo& root = held.type.root;
      forgetBaseIfOther({root, *segment.from.value}, {root, *segment.to.value},
                        {root, out.writable(entry.value)});
    }
  }
}

void Interpolator::sweep() {
  unswept_ = false;
  std::erase_if(visible, [this](const InterpolatedEntity* entity) {
    Track& track = tracks_.at(entity->id());
    track.listed = track.shown;
    return !track.listed;
  });
  std::erase_if(order_, [this](Track* track) {
    if (!track->ended) return false;
    dropOldest(*track, track->samples.size());
    families.move(track->entity.id(), replication::parentIn(track->entity.values_), NetId::None);
    start(spare_.emplace_back(tracks_.extract(track->entity.id())).mapped(), NetId::None);
    return true;
  });
  if (spare_.size() <= untrimmedTracks + 4 * tracks_.size()) return;
  spare_.resize(tracks_.size());
  spareValues_.clear();
  trimLists(spare_, spareValues_, order_, visible);
  trimBuckets(tracks_);
}

}  // namespace matchwood::client_detail
