// What the host itself adds to journals: seats, the events that it has noted, and each match's standing.
//
// Changes gather until `commit`, which writes those of all matches at once. So a player who moves is never in
// two matches or in none. The host commits before each turn and each answer, so nobody acts on a change that
// a restart would lose.
#pragma once

#include "host/context.hpp"
#include "host/matchmaker.hpp"
#include "host/note_values.hpp"

namespace matchwood::hosting {

class HostJournal {
 public:
  explicit HostJournal(HostContext& context);

  /// For a new match. Gives its journal, which is null unless the host keeps them.
  std::shared_ptr<Journal> open(const MatchSetup& setup, const Listing& listing);
  /// For one that is being restored. Nothing is written to its journal until `resume`.
  void adopt(MatchNumber match, std::shared_ptr<Journal> journal, notes::SummaryT summary);
  void resume(MatchNumber match, std::unique_ptr<notes::StandingT> standing);
  /// Gives it one that keeps nothing, if it has none.
  const std::shared_ptr<Journal>& ensureJournal(MatchNumber match, const MatchSetup& setup);
  /// Commits, and from then on writes nothing for it. Gives the journal, the first time.
  std::shared_ptr<Journal> detach(MatchNumber match, Journal::Fate fate);
  void close(MatchNumber match);

  [[nodiscard]] const std::shared_ptr<Journal>& journalOf(MatchNumber match) const {
    return books_.at(match).journal;
  }
  /// Whether the next process would restore it.
  [[nodiscard]] bool isKept(MatchNumber match) const {
    return journalOf(match) && journalOf(match)->isKept();
  }
  [[nodiscard]] const notes::SummaryT& summaryOf(MatchNumber match) const { return books_.at(match).summary; }
  /// The generated type has no copy constructor.
  [[nodiscard]] notes::SummaryT copyOfSummary(MatchNumber match) const {
    return *decodeSummary(encodeSummary(summaryOf(match)));
  }
  /// A fingerprint for each type of message. It changes when a client would read the same bytes otherwise.
  [[nodiscard]] const std::vector<std::uint64_t>& messageShapes() const { return messageShapes_; }

  // Each of these is written at the next commit.
  void note(MatchNumber match, const record::Event& event);
  void note(MatchNumber match, std::unique_ptr<notes::SeatT> seat);
  void note(MatchNumber match, std::unique_ptr<notes::SessionT> session);
  [[nodiscard]] notes::StandingT& changeStanding(MatchNumber match);
  [[nodiscard]] notes::SummaryT& changeSummary(MatchNumber match);
  /// What follows replaces all earlier seats and events. The match has had that many events in its records.
  void beginWhole(MatchNumber match, std::uint64_t eventsRecorded);

  void commit();
  /// At once, also while it is being restored: no later process is to run it.
  void doom(MatchNumber match, std::string why);

 private:
  struct Book {
    std::shared_ptr<Journal> journal;
    notes::SummaryT summary;
    std::unique_ptr<notes::StandingT> standing = std::make_unique<notes::StandingT>();
    std::unique_ptr<Notes> unwritten;
    bool writes = false;
    bool standingChanged = false, summaryChanged = false;
  };

  /// Null if nothing is written for it.
  Notes* unwrittenOf(MatchNumber match);

  JournalStore* store_;
  std::vector<std::uint64_t> messageShapes_;
  std::unordered_map<MatchNumber, Book> books_;
  std::vector<MatchNumber> changed_;
};

/// The listing that a summary describes, without its number.
Listing listingOf(const MatchSetup& setup, const MatchType& type, const notes::SummaryT& summary);

}  // namespace matchwood::hosting
