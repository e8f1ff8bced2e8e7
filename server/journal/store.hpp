// A state folder as a host uses it: what earlier processes left there, and a journal for each new match.
#pragma once

#include "journal/files.hpp"
#include "journal/restoration.hpp"

namespace matchwood::recording {

class Store final : public hosting::JournalStore {
 public:
  Store(const Game& game, const StateOptions& options);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  void stop(bool planned);
  [[nodiscard]] const std::shared_ptr<Desk>& desk() const { return desk_; }

  [[nodiscard]] bool keeps() const override { return desk_->spool.has_value(); }
  [[nodiscard]] bool startsMatchesAgain() const override { return desk_->options.startAgain; }
  [[nodiscard]] std::optional<Seed> rootSecret() const override { return rootSecret_; }
  [[nodiscard]] const std::string& unusableWorld() const override { return unusableWorld_; }
  std::vector<std::shared_ptr<hosting::StoredMatch>> takeStored() override {
    return std::exchange(stored_, {});
  }
  std::vector<Sleeper> takeSleepers() override { return std::exchange(sleepers_, {}); }
  std::shared_ptr<hosting::Journal> start(const MatchSetup& setup, bool isWorld) override;
  std::shared_ptr<hosting::StoredMatch> wake(Sleeper sleeper) override;
  void add(std::span<const Entry> entries) override;

 private:
  void lock();
  /// Gives the ids of the matches that it finds.
  std::set<std::string> findJournals(const std::set<std::string>& blamed);
  void takeJournal(const std::string& id, std::uint64_t serial, WriteAhead::Found found, bool isBlamed);
  void keep(const std::string& id, const std::filesystem::path& journal);
  void findWorlds(const std::set<std::string>& awake);

  const std::shared_ptr<Desk> desk_;
  std::optional<Descriptor> lock_, crashed_;
  std::optional<Seed> rootSecret_;
  std::vector<std::shared_ptr<hosting::StoredMatch>> stored_;
  std::vector<Sleeper> sleepers_;
  std::string unusableWorld_;
};

/// With its code, which a header lacks.
MatchSetup setupOf(const Header& header, const hosting::notes::SummaryT& summary);

}  // namespace matchwood::recording
