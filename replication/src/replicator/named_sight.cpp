#include "replicator/named_sight.hpp"

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/messages.hpp"

namespace matchwood::replication {

void NamedSight::askRules(const CapturedEntity& dying) {
  if (dying.isSent() && !dying.isOwnedBy(recipient_.player) && views_.admits(viewer_, dying))
    admitted_.insert(dying.serial);
}

void NamedSight::afterCapture(std::optional<Place> focus) {
  if (!admitted_.empty() || !admittedBeforeCapture_.empty())
    admittedBeforeCapture_ = std::exchange(admitted_, {});
  if (!views_.grid()) return;

  // A player whose ship dies or jumps may still read what a message named near where it was.
  const InterestGrid& grid = *views_.grid();
  lastCentre_ = std::exchange(centre_, focus ? std::optional{grid.positionOf(*focus)} : std::nullopt);
  leftBehind_.clear();
  if (!lastCentre_ || (centre_ && !grid.isJump(*lastCentre_, *centre_))) return;
  for (const EntitySerial serial : named_.beforeCapture()) {
    const CapturedEntity* named = capture_.find(serial);
    if (!named || !named->isSent()) continue;
    const bool wasNear = !grid.hasPosition(*named) ||
                         grid.areWithinRadius(*lastCentre_, grid.positionOf(*capture_.placeOf(serial)));
    const bool picked =
        isPicked(*named, recipient_.team, capture_.values().isChosen(*named, recipient_.player));
    if (wasNear && picked && views_.admits(viewer_, *named)) leftBehind_.insert(serial);
  }
}

bool NamedSight::isNear(const EntityCopy& copy) const {
  const std::optional<InterestGrid>& grid = views_.grid();
  if (!grid || !grid->hasPosition(copy.entity) || sight_.sees(copy.entity)) return true;
  const auto reaches = [&](const auto& centre) {
    return centre && grid->areWithinRadius(*centre, grid->positionOf(copy));
  };
  return reaches(centre_) || reaches(lastCentre_);
}

/// For an entity that no capture has seen as it is. A rule that could not be asked counts as refusing.
NamedSight::Verdict NamedSight::judge(const EntityCopy& copy, bool asParent) const {
  const CapturedEntity& entity = copy.entity;
  if (entity.audience == Audience::Nobody || (entity.bare && !asParent)) return std::nullopt;
  if (isOwn(entity, recipient_.player)) return EntitySerial::None;
  if (entity.audience > (entity.isOnTeam(recipient_.team) ? Audience::Team : Audience::Everyone))
    return std::nullopt;
  if (!isPicked(entity, recipient_.team, copy.isChosen(recipient_.player))) return std::nullopt;
  if (entity.always || entity.bare) return copy.parent;
  const bool passesRules = !views_.hasRules() || admitted_.contains(entity.serial) ||
                           admittedBeforeCapture_.contains(entity.serial);
  return passesRules && isNear(copy) ? Verdict{copy.parent} : std::nullopt;
}

NamedSight::Verdict NamedSight::judge(EntitySerial serial, bool asParent) const {
  const NamedEntities::Dead* dead = named_.findDead(serial);
  if (dead && !dead->asCaptured) return judge(dead->copy, asParent);
  const CapturedEntity* entity = dead ? &dead->copy.entity : capture_.find(serial);
  if (!entity) return std::nullopt;
  if (!dead && (!capture_.wasCaptured(serial) || (asParent && entity->bare)))
    return judge(capture_.copyFromWorld(entity->entity), asParent);
  if (sight_.sees(*entity)) return EntitySerial::None;
  return !dead && leftBehind_.contains(serial) ? Verdict{capture_[entity->parent].serial} : std::nullopt;
}

NetId NamedSight::idFor(EntitySerial serial) const {
  Verdict verdict = judge(serial, false);
  // Copies from different moments could make a cycle of parents.
  for (std::size_t steps = 0; verdict && *verdict != EntitySerial::None; ++steps)
    verdict = steps < capture_.all().size() ? judge(*verdict, true) : std::nullopt;
  if (!verdict) return NetId::None;
  const NamedEntities::Dead* dead = named_.findDead(serial);
  return capture_.idOrMasked(dead ? dead->copy.entity : *capture_.find(serial));
}

void NamedSight::appendCopy(EntitySerial serial, std::vector<std::uint8_t>& out) const {
  const NamedEntities::Dead* dead = named_.findDead(serial);
  EntityCopy copy = dead                           ? dead->copy
                    : capture_.wasCaptured(serial) ? capture_.copyOfCaptured(serial)
                                                   : capture_.copyFromWorld(capture_.find(serial)->entity);
  const Readers readers =
      forEveryone | (secretsFor(copy.entity, recipient_, copy.isChosen(recipient_.player)) & ~forPredictor);

  constexpr std::size_t framingBytes = 8;  // at most, for the id and for each component
  std::vector<std::pair<const Kind::Entry*, ValueAt>> sent;
  std::size_t bytes = 2 * framingBytes;
  for (const auto [component, value] : copy.values) {
    const Kind::Entry* entry = copy.entity.kind->find(component);
    if ((entry->readers & readers) == 0) continue;
    const std::size_t bits = wholeBitsAtMost(*entry->root, value);
    if (bits > 8 * maxCopiedBytes) continue;
    mapReferences(*entry->root, copy.values.writable(value),
                  [this](NetId word) { return idFor(EntitySerial{static_cast<Word>(word)}); });
    entry->hideWithBase(copy.values.writable(value).words, entry->root->words);
    if (component == parentComponent && value.words[0] == 0) continue;
    sent.emplace_back(entry, value);
    bytes += bits / 8 + framingBytes;
  }
  const std::size_t start = out.size();
  out.resize(start + bytes);
  BitWriter bits{std::span{out}.subspan(start)};
  bits.writeGolomb(static_cast<Word>(capture_.idOrMasked(copy.entity)), copyIdOrder);
  std::uint32_t next = 0;
  for (const auto& [entry, value] : sent) {
    bits.writeGolomb(entry->component + 1 - std::exchange(next, entry->component + 1));
    writeWhole(*entry->root, value, bits);
  }
  bits.writeGolomb(0);
  out.resize(start + bits.finish().size());
}

}  // namespace matchwood::replication
