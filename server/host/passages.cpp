#include "host/passages.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// For a moment at which it has no job under way.
constexpr std::chrono::seconds freezePatience{3};
constexpr std::chrono::hours forwardLife{24};
constexpr std::size_t maxForwards = 100'000;
constexpr std::chrono::minutes stubLife{2};

ApiError cannotMove(std::string why) { return {ErrorCode::Conflict, std::move(why)}; }

}  // namespace

Passages::Passages(HostContext& context, MatchTable& matches, const Matchmaker& matchmaker, SeatTable& seats,
                   HostJournal& journal, Halts& halts, Restorer& restorer, Worlds& worlds, Capacity& capacity)
    : context_(context),
      matches_(matches),
      matchmaker_(matchmaker),
      seats_(seats),
      journal_(journal),
      halts_(halts),
      restorer_(restorer),
      worlds_(worlds),
      capacity_(capacity) {
  if (!context.options.journals) return;
  for (std::shared_ptr<StoredMatch>& stored : context.options.journals->takeStored()) {
    const notes::SummaryT summary = stored->summary();
    if (summary.passage == notes::Passage::Gone) {
      addForward(stored->setup(), summary, stored->journal(), {});
      continue;
    }
    if (summary.passage == notes::Passage::InDoubt) restoredInDoubt_.insert(stored->setup().id);
    restorer.add(std::move(stored), Restorer::Origin::Restart);
  }
}

bool Passages::canLeave(const MatchSlot& slot) const {
  return (halts_.takesCheckpoints(slot) && context_.options.journals) || journal_.isKept(slot.number);
}

Outcome<Passages::Departure> Passages::begin(const std::string& matchId) {
  if (const std::string* sleeper = worlds_.named({.matchId = matchId})) {
    const Outcome<MatchSlot*> woken = worlds_.wake(*sleeper);
    return woken ? busyForNow("the world is waking") : woken.error();
  }
  MatchSlot* slot = matches_.withId(matchId);
  if (!slot) return lookUp('i' + matchId).value_or(ApiError{ErrorCode::NotFound, "no match has that id"});
  if (halts_.isHalting(*slot) || leaving_.contains(matchId) || slot->life != MatchSlot::Life::Open ||
      context_.parkDeadline)
    return cannotMove("the match is moving or stopping already");
  const bool byCheckpoint = halts_.takesCheckpoints(*slot) && context_.options.journals;
  const std::shared_ptr<Journal>& journal = journal_.journalOf(slot->number);
  if (!canLeave(*slot))
    return cannotMove(
        "the match has neither checkpoints nor a journal, which needs a state folder with room in it");
  if (!journal)
    slot->match->attachJournal(journal_.ensureJournal(slot->number, slot->setup),
                               slot->match->journal().eventsTaken());
  leaving_.emplace(matchId, byCheckpoint);
  notes::SummaryT summary = journal_.copyOfSummary(slot->number);
  summary.savers.clear();
  return Departure{journal, encodeSummary(summary), byCheckpoint};
}

MatchSlot* Passages::leaving(const std::string& matchId) const {
  return leaving_.contains(matchId) ? matches_.withId(matchId) : nullptr;
}

void Passages::freeze(const std::string& matchId, Answer<std::shared_future<Image>> answer) {
  MatchSlot* slot = leaving(matchId);
  if (!slot || halts_.isHalting(*slot)) return answer(cannotMove("the match has ended or stopped"));
  const bool byCheckpoint = leaving_.at(matchId);
  halts_.halt(*slot, freezePatience,
              [this, byCheckpoint, reply = std::move(answer)](MatchSlot* frozen, Halts::Halted halted) {
                if (!frozen) return reply(cannotMove("the match has ended"));
                if (halted.quiet && halted.image.valid() == byCheckpoint)
                  return reply(std::move(halted.image));
                halts_.thaw(*frozen);
                reply(cannotMove(halted.quiet ? "the match could not take a checkpoint"
                                              : "the match has had a job under way for too long"));
              });
}

Passages::Doubt Passages::doubtOf(const MatchSlot& slot) const {
  constexpr std::chrono::minutes leastPatience{1};
  const notes::SummaryT& summary = journal_.summaryOf(slot.number);
  return {slot.setup.id, summary.passage_id, summary.passage_url, journal_.journalOf(slot.number),
          slot.rules.grace + leastPatience};
}

Outcome<Passages::Doubt> Passages::doubt(const std::string& matchId, const std::string& passageId,
                                         const std::string& url) {
  MatchSlot* slot = leaving(matchId);
  if (!slot || context_.parkDeadline) return cannotMove("the match has ended or stopped");
  // It would be undone there.
  if (!slot->match->waitingEvents().empty())
    return busyForNow("a player came or went while the match was frozen");
  slot->inDoubt = true;
  notes::SummaryT& summary = journal_.changeSummary(slot->number);
  summary.passage = notes::Passage::InDoubt;
  summary.passage_id = passageId;
  summary.passage_url = url;
  journal_.commit();
  return doubtOf(*slot);
}

std::optional<std::vector<Passages::Doubt>> Passages::takeDoubts() {
  if (restoredInDoubt_.empty()) return std::nullopt;
  std::vector<Doubt> doubts;
  std::erase_if(restoredInDoubt_, [&](const std::string& id) {
    const MatchSlot* slot = matches_.withId(id);
    if (slot && slot->inDoubt && !slot->inTurn()) {
      leaving_.emplace(id, false);
      doubts.push_back(doubtOf(*slot));
    }
    return !slot || !slot->isRestoring();
  });
  return doubts;
}

void Passages::stay(const std::string& matchId) {
  MatchSlot* slot = leaving(matchId);
  leaving_.erase(matchId);
  if (!slot) return;
  slot->inDoubt = false;
  journal_.changeSummary(slot->number).passage = notes::Passage::None;
  if (!context_.options.journals->keeps()) {
    journal_.detach(slot->number, Journal::Fate::Delete);
    slot->match->attachJournal(nullptr, slot->match->journal().eventsTaken());
  }
  if (!context_.parkDeadline) halts_.thaw(*slot);
}

void Passages::gone(const std::string& matchId) {
  MatchSlot* slot = leaving(matchId);
  leaving_.erase(matchId);
  if (!slot) return;
  notes::SummaryT& summary = journal_.changeSummary(slot->number);
  summary.passage = notes::Passage::Gone;
  // A client that has just changed matches has a resume secret that names the one before.
  std::vector<std::string> seats;
  for (const auto& seat : seats_.of(*slot)) seats.push_back('h' + std::to_string(seat->handle()));
  addForward(slot->setup, summary, journal_.detach(slot->number, Journal::Fate::Leave), std::move(seats));
  context_.count(Count::MatchesMovedOut);
  log(Severity::Info, matchId, "moved to " + summary.passage_url);
  matches_.withdraw(*slot);
}

void Passages::giveUp(const std::string& matchId) {
  MatchSlot* slot = leaving(matchId);
  leaving_.erase(matchId);
  if (!slot) return;
  log(Severity::Error, matchId,
      "ends here: " + journal_.summaryOf(slot->number).passage_url +
          " has not said whether it took the match over");
  journal_.detach(slot->number, Journal::Fate::KeepAsRecording);
  seats_.releaseEach(*slot, {EndReason::Error, "the match was lost on its way to another server"});
  ++context_.stats.matchesClosed[EndReason::Error];
  matches_.withdraw(*slot);
}

Outcome<MatchNumber> Passages::arrive(std::shared_ptr<StoredMatch> stored) {
  const MatchSetup& setup = stored->setup();
  const std::string key = stored->summary().key;
  if (matches_.withId(setup.id) || worlds_.named({.matchId = setup.id}))
    return cannotMove("this server has that match already");
  if ((!setup.code.empty() && (matchmaker_.withCode(setup.code) || worlds_.named({.code = setup.code}))) ||
      (!key.empty() && (matchmaker_.withKey(key) || worlds_.withKey(key)))) {
    return cannotMove("another match of this server has that code or key");
  }
  if (isWorld(context_.game.matchType(setup.type)->rules, key) && !context_.options.journals->keeps())
    return cannotMove("it is a persistent world, and this server has no state folder");
  if (const Outcome<> open = capacity_.checkOpen(); !open) return open.error();
  if (const Outcome<> room = capacity_.checkServerFor({}, 1, context_.game.matchType(setup.type)); !room)
    return room.error();
  return restorer_.add(std::move(stored), Restorer::Origin::OtherServer).number;
}

bool Passages::isPrepared(MatchNumber match) const {
  const MatchSlot* slot = matches_.find(match);
  return slot && !slot->verdict() && restorer_.isComplete(match) && !context_.drainDeadline &&
         !context_.parkDeadline;
}

void Passages::admit(MatchNumber match) {
  restorer_.admit(match);
  const Listing* listing = matchmaker_.find(match);
  if (!listing) return;
  // It may have been here before.
  for (const std::string& name : {'i' + listing->id, 'c' + listing->code, 'k' + listing->key})
    forwards_.erase(name);
  for (const auto& seat : seats_.of(*matches_.find(match)))
    forwards_.erase('h' + std::to_string(seat->handle()));
}

void Passages::refuse(MatchNumber match) {
  MatchSlot* slot = matches_.find(match);
  if (!slot || !slot->isRestoring()) return;
  journal_.detach(match, Journal::Fate::Delete);
  matches_.withdraw(*slot);
}

void Passages::addForward(const MatchSetup& setup, const notes::SummaryT& summary,
                          std::shared_ptr<Journal> journal, std::vector<std::string> names) {
  names.push_back('i' + setup.id);
  if (!setup.code.empty()) names.push_back('c' + setup.code);
  if (!summary.key.empty()) names.push_back('k' + summary.key);
  const Instant expires = context_.now + forwardLife;
  for (const std::string& name : names) forwards_[name] = {summary.passage_url, expires};
  byAge_.push_back({expires, std::move(names)});
  stubs_.push_back({context_.now + stubLife, std::move(journal), setup.id, setup.code, summary.key});
}

std::optional<ApiError> Passages::lookUp(const std::string& name) const {
  const auto found = forwards_.find(name);
  if (found == forwards_.end()) return std::nullopt;
  return ApiError{ErrorCode::Moved, "the match has moved to another server", {}, found->second.first};
}

std::optional<ApiError> Passages::forwardOf(const JoinOptions& options) const {
  if (forwards_.empty()) return std::nullopt;
  if (const std::optional<SeatProof> proof = ResumeSecret::parse(options.resume)) {
    if (std::optional<ApiError> bySeat = lookUp('h' + std::to_string(proof->handle))) return bySeat;
  }
  const std::string id = matchIdIn(options);
  return lookUp(id.empty() ? 'c' + normalizeCode(options.code) : 'i' + id);
}

void Passages::update() {
  for (; !stubs_.empty() && stubs_.front().expires <= context_.now; stubs_.pop_front()) {
    if (stubs_.front().journal) stubs_.front().journal->setFate(Journal::Fate::Delete);
  }
  for (; !byAge_.empty() && (byAge_.front().expires <= context_.now || byAge_.size() > maxForwards);
       byAge_.pop_front()) {
    for (const std::string& name : byAge_.front().names) {
      const auto forward = forwards_.find(name);
      if (forward != forwards_.end() && forward->second.second == byAge_.front().expires)
        forwards_.erase(forward);
    }
  }
}

}  // namespace matchwood::hosting
