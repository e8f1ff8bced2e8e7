// Reads a journal twice. The first pass gathers the host's notes, and finds the last tick that clients were
// shown. The second runs the records, and compares the state with the journal's hashes.
#pragma once

#include "journal/comparison.hpp"
#include "journal/file_journal.hpp"

namespace matchwood::recording {

class Restoration final : public hosting::StoredMatch {
 public:
  /// Gives the file to read. It runs in the first turn, and may wait for the disk.
  using Prepare = std::function<std::filesystem::path()>;

  /// With a `doom` it only gathers the notes, and then throws that.
  Restoration(std::shared_ptr<Desk> desk, MatchSetup setup, std::string summary, std::string doom,
              Prepare prepare);

  // For one that another server is sending. Safe from any thread.
  void expectMore() { complete_ = false; }
  void noteComplete() { complete_ = true; }

  [[nodiscard]] const std::shared_ptr<FileJournal>& file() const { return journal_; }
  /// Whether the file's last header is another build's.
  [[nodiscard]] bool isOfOtherBuild() const { return isOfOtherBuild_; }

  [[nodiscard]] const MatchSetup& setup() const override { return setup_; }
  [[nodiscard]] hosting::notes::SummaryT summary() const override;
  [[nodiscard]] std::shared_ptr<hosting::Journal> journal() override {
    return desk_->spool ? journal_ : nullptr;
  }
  [[nodiscard]] std::uint64_t bytesLeft() const override { return bytesLeft_; }
  Progress advance(hosting::HostedMatch& match, hosting::Remains& remains,
                   const std::function<bool()>& hasTime) override;

 private:
  void scanFrame(hosting::Remains& remains);
  void checkWhole(const hosting::Remains& remains);
  void setUp(hosting::HostedMatch& match, hosting::Remains& remains, bool complete);
  void replayFrame(hosting::HostedMatch& match, hosting::Remains& remains, bool complete);
  void replayRecord(hosting::HostedMatch& match, hosting::Remains& remains, bool complete);
  void checkShown(hosting::HostedMatch& match);
  void setAttempts(std::uint8_t attempts);

  const std::shared_ptr<Desk> desk_;
  const MatchSetup setup_;
  const std::string summary_, doom_;
  const Prepare prepare_;
  const std::shared_ptr<FileJournal> journal_;
  std::atomic<bool> complete_ = true;
  std::atomic<std::uint64_t> bytesLeft_ = 0;

  std::optional<Reader> scan_, replay_;
  std::optional<Comparison> comparison_;
  std::vector<std::uint8_t> checkpoint_;
  std::uint64_t lastShown_ = 0, lastHashed_ = 0, lastRecord_ = 0;  // positions
  std::uint64_t shownSinceCheck_ = 0;
  GivenIds ids_;
  bool isSetUp_ = false, idsAreRestored_ = false, isOfOtherBuild_ = false;
  bool compares_ = true, mustAgree_ = true;
};

}  // namespace matchwood::recording
