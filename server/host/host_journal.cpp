#include "host/host_journal.hpp"

#include <cstring>

#include "session/secrets.hpp"

namespace matchwood::hosting {
namespace {

std::uint64_t fingerprintOf(const Schema& schema, std::uint64_t with = 0) {
  const std::vector<std::uint8_t> bytes = encodeSchema(schema);
  std::uint64_t fingerprint = 0;
  std::memcpy(&fingerprint,
              digestOfSecret({reinterpret_cast<const char*>(bytes.data()), bytes.size()}).data(),
              sizeof fingerprint);
  return fingerprint ^ with;
}

/// A message that names entities carries copies of them.
std::vector<std::uint64_t> shapesOfMessages(const Game& game) {
  const std::uint64_t components = fingerprintOf({.components = game.components()});
  std::vector<std::uint64_t> shapes;
  for (const MessageType& type : game.declared().messages)
    shapes.push_back(fingerprintOf({.inputs = {type.codec.type()}}, type.hasReferences ? components : 0));
  return shapes;
}

}  // namespace

Listing listingOf(const MatchSetup& setup, const MatchType& type, const notes::SummaryT& summary) {
  Listing listing{.type = &type,
                  .id = setup.id,
                  .code = setup.code,
                  .key = summary.key,
                  .options = setup.options,
                  .fromBackend = summary.from_backend,
                  .wantedApart = summary.wanted_apart};
  for (const auto& member : summary.roster)
    listing.roster.emplace(member->user_id, fromNote(member.get()).data);
  return listing;
}

HostJournal::HostJournal(HostContext& context) : store_(context.options.journals) {
  if (store_) messageShapes_ = shapesOfMessages(context.game);
}

std::shared_ptr<Journal> HostJournal::open(const MatchSetup& setup, const Listing& listing) {
  Book& book = books_[listing.number];
  book.summary.sealed_code = toggleSeal(setup.code, setup.secret);
  book.summary.key = listing.key;
  book.summary.from_backend = listing.fromBackend;
  book.summary.wanted_apart = listing.wantedApart;
  for (const auto& [userId, data] : listing.roster)
    book.summary.roster.push_back(toNote({.userId = userId, .data = data}));
  if (!store_ || !store_->keeps()) return nullptr;
  book.journal = store_->start(setup, isWorld(listing.type->rules, listing.key));
  resume(listing.number, nullptr);
  return book.journal;
}

void HostJournal::adopt(MatchNumber match, std::shared_ptr<Journal> journal, notes::SummaryT summary) {
  books_[match] = {std::move(journal), std::move(summary)};
}

void HostJournal::resume(MatchNumber match, std::unique_ptr<notes::StandingT> standing) {
  Book& book = books_.at(match);
  if (standing) book.standing = std::move(standing);
  if (!book.journal) return;
  book.journal->setFate(Journal::Fate::Delete);
  book.writes = book.summaryChanged = true;
  unwrittenOf(match)->message_shapes = messageShapes_;
}

const std::shared_ptr<Journal>& HostJournal::ensureJournal(MatchNumber match, const MatchSetup& setup) {
  Book& book = books_.at(match);
  if (book.journal) return book.journal;
  book.journal = store_->start(setup, false);
  resume(match, nullptr);
  return book.journal;
}

std::shared_ptr<Journal> HostJournal::detach(MatchNumber match, Journal::Fate fate) {
  commit();
  Book& book = books_.at(match);
  book.writes = false;
  if (book.journal) book.journal->setFate(fate);
  return std::exchange(book.journal, nullptr);
}

void HostJournal::close(MatchNumber match) {
  commit();
  books_.erase(match);
}

Notes* HostJournal::unwrittenOf(MatchNumber match) {
  Book& book = books_.at(match);
  if (!book.writes) return nullptr;
  if (!book.unwritten) {
    book.unwritten = std::make_unique<Notes>();
    changed_.push_back(match);
  }
  return book.unwritten.get();
}

void HostJournal::note(MatchNumber match, const record::Event& event) {
  if (Notes* notes = isKeptWhenNoted(event) ? unwrittenOf(match) : nullptr) notes->events.push_back(event);
}

void HostJournal::note(MatchNumber match, std::unique_ptr<notes::SeatT> seat) {
  Notes* notes = unwrittenOf(match);
  if (!notes) return;
  if (!notes->seats.empty() && notes->seats.back()->handle == seat->handle) notes->seats.pop_back();
  notes->seats.push_back(std::move(seat));
}

void HostJournal::note(MatchNumber match, std::unique_ptr<notes::SessionT> session) {
  if (Notes* notes = unwrittenOf(match)) notes->sessions.push_back(std::move(session));
}

notes::StandingT& HostJournal::changeStanding(MatchNumber match) {
  Book& book = books_.at(match);
  book.standingChanged = unwrittenOf(match) != nullptr;
  return *book.standing;
}

notes::SummaryT& HostJournal::changeSummary(MatchNumber match) {
  Book& book = books_.at(match);
  book.summaryChanged = unwrittenOf(match) != nullptr;
  return book.summary;
}

void HostJournal::beginWhole(MatchNumber match, std::uint64_t eventsRecorded) {
  std::ignore = changeStanding(match);
  Notes& notes = *unwrittenOf(match);
  notes.whole = true;
  notes.events_taken = eventsRecorded;
  notes.message_shapes = messageShapes_;
}

void HostJournal::doom(MatchNumber match, std::string why) {
  Book& book = books_.at(match);
  book.summary.doom = std::move(why);
  if (!book.journal) return;
  book.journal->setFate(Journal::Fate::KeepAsRecording);
  store_->add(std::array{JournalStore::Entry{book.journal.get(), nullptr, &book.summary}});
}

void HostJournal::commit() {
  if (changed_.empty()) return;
  std::vector<JournalStore::Entry> entries;
  for (const MatchNumber match : changed_) {
    Book& book = books_.at(match);
    if (std::exchange(book.standingChanged, false)) book.unwritten->standing = std::move(book.standing);
    entries.push_back({book.journal.get(), book.unwritten.get(),
                       std::exchange(book.summaryChanged, false) ? &book.summary : nullptr});
  }
  store_->add(entries);
  for (const MatchNumber match : std::exchange(changed_, {})) {
    Book& book = books_.at(match);
    if (book.unwritten->standing) book.standing = std::move(book.unwritten->standing);
    book.unwritten.reset();
  }
}

}  // namespace matchwood::hosting
