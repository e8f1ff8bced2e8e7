#include "host/worlds.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// For its jobs to finish, and before it tries again.
constexpr std::chrono::seconds sleepPatience{10};

std::string searchNameOf(const std::string& type, const Properties& options) {
  std::string name = 's' + type;
  for (const auto& [key, value] : options) {
    for (const std::string* text : {&key, &value}) name += ' ' + std::to_string(text->size()) + ':' + *text;
  }
  return name;
}

}  // namespace

Worlds::Worlds(HostContext& context, MatchTable& matches, SeatTable& seats, HostJournal& journal,
               Halts& halts, Restorer& restorer)
    : context_(context),
      matches_(matches),
      seats_(seats),
      journal_(journal),
      halts_(halts),
      restorer_(restorer) {
  if (!context.options.journals) return;
  for (JournalStore::Sleeper& world : context.options.journals->takeSleepers()) add(std::move(world), false);
  restorer.onFailure = [this](const MatchSlot& slot, const Journal* file, bool wasFresh) {
    if (slot.isWorld && file && file->hasWorld()) add(slot, wasFresh);
  };
}

std::vector<std::string> Worlds::namesOf(const JournalStore::Sleeper& world) {
  std::vector<std::string> names{'i' + world.setup.id, 'k' + world.summary.key};
  if (!world.setup.code.empty()) {
    names.push_back('c' + world.setup.code);
  } else if (world.summary.roster.empty()) {
    names.push_back(searchNameOf(world.setup.type, world.setup.options));
  }
  return names;
}

void Worlds::add(const MatchSlot& slot, bool broken) {
  add({slot.setup, journal_.copyOfSummary(slot.number)}, broken);
}

void Worlds::add(JournalStore::Sleeper world, bool broken) {
  const std::string id = world.setup.id;
  if (const std::string* twin = withKey(world.summary.key); twin && *twin != id)
    log(Severity::Error, id,
        "has the same key as the world " + *twin + ", so that key finds only one of them");
  for (std::string& name : namesOf(world)) byName_.emplace(std::move(name), id);
  sleepers_[id] = {std::move(world), broken};
}

const std::string* Worlds::lookUp(const std::string& name) const {
  const auto found = byName_.lower_bound({name, {}});
  return found != byName_.end() && found->first == name ? &found->second : nullptr;
}

const std::string* Worlds::named(const JoinOptions& options) const {
  if (sleepers_.empty() || !options.party.empty()) return nullptr;
  return lookUp(options.code.empty() ? 'i' + options.matchId : 'c' + normalizeCode(options.code));
}

const std::string* Worlds::withKey(const std::string& key) const { return lookUp('k' + key); }

const std::string* Worlds::found(const JoinOptions& options) const {
  const std::string* id = sleepers_.empty() ? nullptr : lookUp(searchNameOf(options.match, options.options));
  return id && !sleepers_.at(*id).broken ? id : nullptr;
}

std::vector<std::string> Worlds::keys() const {
  std::vector<std::string> keys;
  keys.reserve(sleepers_.size());
  for (const auto& [id, sleeper] : sleepers_) keys.push_back(sleeper.world.summary.key);
  return keys;
}

std::vector<const MatchSetup*> Worlds::setups() const {
  std::vector<const MatchSetup*> setups;
  setups.reserve(sleepers_.size());
  for (const auto& [id, sleeper] : sleepers_) setups.push_back(&sleeper.world.setup);
  return setups;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it may be this object's own, which is erased
Outcome<MatchSlot*> Worlds::wake(std::string id) {
  if (sleepers_.at(id).broken)
    return ApiError{ErrorCode::Internal, "the world could not be woken: the server's log says why"};
  JournalStore::Sleeper world = std::move(sleepers_.extract(id).mapped().world);
  for (const std::string& name : namesOf(world)) byName_.erase({name, id});
  MatchSlot& slot = restorer_.add(context_.options.journals->wake(std::move(world)), Restorer::Origin::Sleep);
  slot.emptyUntil =
      context_.now + std::max<transport::Duration>(slot.rules.keepWhenEmpty, context_.options.ticketLifetime);
  return &slot;
}

void Worlds::putToSleep(MatchSlot& slot, const control::Ended& notice) {
  if (halts_.isHalting(slot)) return;
  seats_.releaseEach(slot, notice);
  halts_.halt(slot, sleepPatience, [this](MatchSlot* frozen, Halts::Halted halted) {
    if (!frozen) return;
    if (!halted.image.valid() || seats_.counts(*frozen).all() > 0) return stayAwake(*frozen);
    beingWritten_.emplace(frozen->number, std::move(halted.image));
  });
}

void Worlds::stayAwake(MatchSlot& slot) {
  if (context_.drainDeadline && seats_.counts(slot).all() == 0) {
    if (!journal_.isKept(slot.number)) {
      log(Severity::Error, slot.setup.id, "cannot be written, and loses all since its last checkpoint");
      ++context_.stats.unsavedMatches;
    }
    return matches_.withdraw(slot);
  }
  if (slot.emptyUntil) slot.emptyUntil = context_.now + sleepPatience;
  halts_.thaw(slot);
}

void Worlds::update() {
  std::erase_if(beingWritten_, [this](const auto& entry) {
    MatchSlot* slot = matches_.find(entry.first);
    if (!slot || slot->verdict()) return true;
    if (entry.second.wait_for(std::chrono::seconds{}) != std::future_status::ready) return false;
    if (!entry.second.get().onDisk) return stayAwake(*slot), true;
    log(Severity::Info, slot->setup.id, "sleeps");
    add(*slot, false);
    journal_.detach(slot->number, Journal::Fate::Delete);
    matches_.withdraw(*slot);
    return true;
  });
}

void Worlds::noteClose(const MatchSlot& slot) {
  const std::shared_ptr<Journal>& journal = journal_.journalOf(slot.number);
  if (!slot.isWorld || !journal) return;
  const EndReason reason = slot.verdict()->reason;
  if (reason == EndReason::Finished || reason == EndReason::Closed)
    return journal->setFate(Journal::Fate::DeleteWithWorld);
  if (!journal->hasWorld()) return;
  log(Severity::Warning, slot.setup.id, "will wake from its last checkpoint");
  add(slot, false);
}

}  // namespace matchwood::hosting
