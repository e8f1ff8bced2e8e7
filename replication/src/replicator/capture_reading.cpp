// Brings a capture up to date with its scene. Start at `refresh`, at the end.
//
// It reads only the rows that each table's watch gives it. Reading any other would change nothing, so a
// client's bytes do not depend on which those are.
#include <stdexcept>

#include "matchwood/support/sharing.hpp"
#include "replicator/capture.hpp"

namespace matchwood::replication {
namespace {

/// Serials and ids start anew, with a reset, well before they run out.
constexpr Word lastSafeSerial = firstMaskedId / 16 * 15;

bool followsParent(const Visibility& visibility) { return !visibility.always && !visibility.ignoresParent; }

/// By its components alone: the widest of their audiences.
void startAudience(CapturedEntity& captured) {
  const Readers telling = captured.kind->telling;
  captured.bare = telling == 0;
  captured.onlyChosen = (telling & (forEveryone | forChosen)) == forChosen;
  captured.alsoTeam = (telling & forTeam) != 0;
  captured.audience = captured.bare || (telling & (forEveryone | forChosen)) != 0 ? Audience::Everyone
                      : captured.alsoTeam                                         ? Audience::Team
                                                                                  : Audience::Owner;
}

void limit(CapturedEntity& captured, const Visibility& visibility) {
  if (visibility.audience == Audience::Chosen) {
    captured.onlyChosen = true;
    captured.alsoTeam = false;
  } else {
    captured.audience = std::max(captured.audience, visibility.audience);
  }
  captured.always = visibility.always;
  captured.followsParent = followsParent(visibility);
}

struct StateSink final : ValueSink {
  void take(std::span<const Entity> /*entities*/, const void* values, std::size_t /*stride*/) override {
    value = values;
  }
  const void* value = nullptr;
};

auto audienceOf(const CapturedEntity& entity) {
  return std::tuple<PlayerId, TeamId, Audience, bool, bool, bool, bool, bool>{
      entity.owner, entity.team,       entity.ownAudience, entity.always,
      entity.bare,  entity.onlyChosen, entity.alsoTeam,    entity.followsParent};
}

}  // namespace

void Capture::noteChanged(Place place, std::vector<Place>& list) {
  if (std::exchange(captured_[place].changedIn, number_) != number_) list.push_back(place);
}

bool Capture::isPlaced(Entity entity) const {
  const Place place = placeOfIndex(entity.index());
  return place < captured_.size() && captured_[place].entity == entity;
}

void Capture::setKind(Place place, const Kind& kind) {
  if (values_.setKind(captured_[place], kind)) {
    ++arrangement_;
    noteChanged(place);
  }
  readAudience(place);
}

std::span<const PlayerId> Capture::describeAudience(CapturedEntity& captured) const {
  startAudience(captured);
  const auto* owner = world_.tryGet<const Owner>(captured.entity);
  captured.owner = owner ? owner->player : PlayerId::None;
  const auto* team = world_.tryGet<const Team>(captured.entity);
  captured.team = team ? team->id : TeamId::None;
  const auto* visibility = world_.tryGet<const Visibility>(captured.entity);
  limit(captured, visibility ? *visibility : Visibility{.always = captured.id == NetId::MatchState});
  captured.ownAudience = captured.audience;
  const auto* viewers = world_.tryGet<const Viewers>(captured.entity);
  return viewers ? std::span{viewers->players} : std::span<const PlayerId>{};
}

void Capture::readAudience(Place place) {
  CapturedEntity& captured = captured_[place];
  CapturedEntity now = captured;
  const bool hasOtherViewers = values_.setViewers(now, describeAudience(now));
  if (!hasOtherViewers && audienceOf(now) == audienceOf(captured)) return;
  captured = now;
  ++arrangement_;
  noteChanged(place);
}

/// Of the entities that have been given a place since the last capture, and have nothing to send.
void Capture::readNewAudiences() {
  for (auto issued = issued_.rbegin(); issued != issued_.rend() && !wasCaptured(issued->serial); ++issued) {
    if (captured_[issued->place].kind == &noKind) readAudience(issued->place);
  }
}

bool Capture::isUnderNobody(Entity entity) const {
  for (; entity; entity = world_.parentOf(entity)) {
    const auto* visibility = world_.tryGet<const Visibility>(entity);
    if (visibility && visibility->audience == Audience::Nobody) return true;
    if (visibility && !followsParent(*visibility)) break;
  }
  return false;
}

/// Resources are lent for good, so the state is always read.
void Capture::readState() {
  thread_local std::vector<std::uint32_t> bound;
  thread_local std::vector<const void*> values;
  bound.clear();
  values.clear();
  for (const std::uint32_t component : types_.states()) {
    StateSink sink;
    types_.typeOf(component).access->read(world_, sink);
    if (!sink.value) continue;
    bound.push_back(component);
    values.push_back(sink.value);
  }
  setKind(statePlace, bound.empty() ? noKind : kinds_.of(bound));
  const CapturedEntity state = captured_[statePlace];
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values_.read(state.firstWord, state.kept, state.kind->entries[index], values[index], context_, true)
            .hasChanged)
      noteChanged(statePlace);
  }
}

void Capture::readColumn(TableWatch& watch, TableWatch::Column& column, TableWatch::Suspect suspect,
                         Crew& crew) {
  const std::size_t rows = watch.rows();
  const std::optional<TableWatch::Reading> reading = watch.beginReading(column, suspect, world_);
  if (!reading) return;
  const bool compares = !column.hasCopy || suspect == TableWatch::Suspect::Everything;
  const auto readRows = [&](std::size_t first, std::size_t end, const CodecContext& context,
                            std::vector<Place>& changed) {
    watch.readDue(*reading, first, end, [&, &entry = *column.entry](Entity entity, const void* value) {
      const Place place = places_[entity.index()];
      const CapturedEntity& captured = captured_[place];
      const auto [hasChanged, isSettling] =
          values_.read(captured.firstWord, captured.kept, entry, value, context, compares);
      if (hasChanged) noteChanged(place, changed);
      return isSettling;
    });
  };

  if (!column.entry) {
    watch.readDue(*reading, 0, rows, [this](Entity entity, const void* /*value*/) {
      if (isPlaced(entity)) readAudience(placeOfIndex(entity.index()));
      return false;
    });
  } else if (rows <= rowsInRun || !column.hasCopy || column.entry->root->hasReferences) {
    readRows(0, rows, context_, changed_);
  } else {  // a row of plain numbers touches nothing but its own entity
    findings_.resize(std::max(findings_.size(), rows / rowsInRun + 1));
    forEachRun(crew, rows, rowsInRun, [&](std::size_t first, std::size_t end) {
      Findings& found = findings_[first / rowsInRun];
      const auto note = [&found](const FieldInfo& field, Repair repair) {
        found.repairs.emplace_back(&field, repair);
      };
      readRows(first, end, {.refs = this, .onRepair = note}, found.changed);
    });
    for (Findings& found : findings_) {
      changed_.insert(changed_.end(), found.changed.begin(), found.changed.end());
      found.changed.clear();
      for (const auto& [field, repair] : std::exchange(found.repairs, {})) {
        if (context_.onRepair) context_.onRepair(*field, repair);
      }
    }
  }
  TableWatch::endReading(column);
}

void Capture::readTable(std::span<const Entity> entities, bool rereadsReferences, Crew& crew) {
  using Suspect = TableWatch::Suspect;
  const auto [table, number] = ecs_detail::tableHolding(world_, entities.front());
  if (number >= watches_.size()) watches_.resize(std::size_t{number} + 1);
  std::optional<TableWatch>& watch = watches_[number];
  const bool isRearranged = table.rearrangedIn >= readIn_;
  if (isRearranged) {
    const std::span<const ComponentType* const> types = world_.componentsOf(entities.front());
    if (watch && !watch->isOf(types)) watch->followRows({}, leavers_, arrivals_);
    if (!watch || !watch->isOf(types)) watch.emplace(types, kinds_.ofTable(types), types_);
  }
  watch->seenIn = number_;
  if (watch->isIdle()) return;
  if (isRearranged) {
    arrivals_.clear();
    watch->followRows(entities, leavers_, arrivals_);
    if (!watch->kind().entries.empty()) {
      for (const Entity entity : arrivals_) setKind(track(entity), watch->kind());
    }
  }
  for (TableWatch::Column& column : watch->columns()) {
    const bool refers = rereadsReferences && column.entry && column.entry->root->hasReferences;
    readColumn(*watch, column,
               refers                                        ? Suspect::Everything
               : table.mayHaveChanged(*column.type, readIn_) ? Suspect::Bytes
                                                             : Suspect::Nothing,
               crew);
  }
}

/// Takes the rows of those that have gone where there is nothing to send.
void Capture::settleLeavers() {
  for (std::optional<TableWatch>& watch : watches_) {
    if (watch && watch->seenIn != number_) watch->followRows({}, leavers_, arrivals_);
  }
  for (const Entity entity : leavers_) {
    if (isPlaced(entity) &&
        (!world_.alive(entity) || kinds_.ofTable(world_.componentsOf(entity)).entries.empty()))
      setKind(placeOfIndex(entity.index()), noKind);
  }
  leavers_.clear();
}

/// A field that is sent once starts anew with its component, even one that is replaced between two captures.
void Capture::watchRemovals() {
  for (const std::uint32_t component : kinds_.takeNewWithOnce()) {
    subscriptions_.emplace_back(types_.typeOf(component).access->watchRemovals(
        world_, [this, component](std::uint32_t index) { values_.forget(index, component); }));
  }
}

/// Ancestors that have nothing to send are captured too, since they can be hidden.
void Capture::readParents() {
  for (CapturedEntity& captured : captured_) {
    captured.parent = noParent;
    captured.kind = captured.kind->withoutParent;
  }
  for (Place first = statePlace + 1; first < captured_.size(); ++first) {
    if (captured_[first].kind->entries.empty()) continue;
    for (Place place = first; captured_[place].parent == noParent;) {
      const Entity parent = world_.parentOf(captured_[place].entity);
      if (!parent) break;
      const Place above = track(parent);
      CapturedEntity& child = captured_[std::exchange(place, above)];
      child.parent = above;
      if (child.kind->entries.empty()) continue;
      child.kind = &kinds_.withParent(*child.kind);
      values_.setParent(child, captured_[above].serial);
    }
  }
}

void Capture::readHierarchy() {
  for (CapturedEntity& captured : captured_) {
    captured.audience = captured.ownAudience;
    if (!captured.followsParent) captured.parent = noParent;
  }
  if (world_.childCount() == 0) return hierarchy_.clear();
  hierarchy_.rebuild(captured_);
  for (Place place = 0; place < captured_.size(); ++place) {
    if (captured_[place].audience != Audience::Nobody) continue;
    hierarchy_.below(place, [this](Place child) {
      return std::exchange(captured_[child].audience, Audience::Nobody) != Audience::Nobody;
    });
  }
}

void Capture::advanceTo(std::uint64_t tick) {
  const bool isFirst = !std::exchange(hasCaptured_, true);
  if (!isFirst && tick <= time_.tick) {
    throw std::invalid_argument("capture(" + std::to_string(tick) + ") must come after tick " +
                                std::to_string(time_.tick));
  }
  const auto ticks = static_cast<double>(isFirst ? 2 : tick - time_.tick);
  // A gap that is longer than any before earns a client no more bytes than those did, so that no burst
  // follows it. Two seconds' worth is about what a client's socket holds.
  const double seconds = ticks * time_.secondsPerTick;
  time_.secondsSinceLast = std::min(seconds, longestGap_);
  longestGap_ = std::clamp(seconds, longestGap_, 2.0);
  time_.tick = tick;
}

void Capture::refresh(std::uint64_t tick, Crew& crew) {
  advanceTo(tick);
  if (nextSerial_ > lastSafeSerial) {
    nextSerial_ = 1;
    reset();
  }
  ++number_;
  changed_.clear();
  if (std::exchange(isUnfinished_, true)) ++arrangement_;  // what the last one changed before it threw
  applyDespawns();
  values_.begin(tick);
  readState();

  // What a reference is written as depends on which entities live, and on their ids.
  const ecs_detail::Era era = ecs_detail::eraOf(world_);
  const bool rereadsReferences = era != readIn_ || gaveIds_;
  world_.query<>().chunks(
      [&](std::span<const Entity> entities) { readTable(entities, rereadsReferences, crew); });
  settleLeavers();
  watchRemovals();

  if (nextSerial_ != serialsAtCapture_) ++arrangement_;
  const std::uint64_t relinks = ecs_detail::relinksOf(world_);
  const bool readsFamilies = (world_.childCount() > 0 || !hierarchy_.empty()) &&
                             (arrangement_ != arrangementRead_ || relinks != relinksRead_);
  if (readsFamilies) readParents();
  readNewAudiences();
  if (readsFamilies) {
    readHierarchy();
    ++arrangement_;
  }
  needsIds_ |= arrangement_ != arrangementRead_;
  arrangementRead_ = arrangement_;
  relinksRead_ = relinks;
  readIn_ = era;
  gaveIds_ = isUnfinished_ = false;
  serialsAtCapture_ = nextSerial_;
}

}  // namespace matchwood::replication
