// A match's journal: a recording's file, with the host's notes among its records. Each checkpoint starts a
// new file, and the old one goes once that is written.
#pragma once

#include "host/journal.hpp"
#include "journal/desk.hpp"
#include "journal/frame_batch.hpp"

namespace matchwood::recording {

class FileJournal final : public hosting::Journal, public std::enable_shared_from_this<FileJournal> {
 public:
  /// It keeps nothing until it is given a file. Its fate is to be left.
  FileJournal(std::shared_ptr<Desk> desk, MatchSetup setup, bool isWorld)
      : desk_(std::move(desk)), setup_(std::move(setup)), isWorld_(isWorld) {}
  ~FileJournal() override;

  /// Starts a new file.
  void begin();
  /// Goes on with one that has `listed.length` bytes.
  void adopt(std::uint64_t serial, WriteAhead::Listed listed);
  /// Says that what follows is from this build.
  void addHeader();
  void addFrames(WriteAhead::Transaction& transaction, const FrameBatch& frames);
  void setSummary(WriteAhead::Transaction& transaction, std::string summary);
  void noteWorld() { hasWorld_ = true; }

  void add(const hosting::Notes& notes) override;
  void addTick(const hosting::Notes* notes, const TickRecord& record) override;
  void addShown(const hosting::Notes* notes, World* world, const GivenIds& ids) override;
  [[nodiscard]] bool takesCheckpoint() const override { return !checkpointing_; }
  void beginCheckpoint() override;
  std::shared_future<hosting::Image> endCheckpoint(
      std::shared_ptr<const hosting::Checkpoint> checkpoint) override;
  [[nodiscard]] bool isKept() const override { return kept_; }
  [[nodiscard]] std::optional<std::string> read(std::uint64_t offset, std::size_t most) override;
  [[nodiscard]] bool hasWorld() const override { return (isWorld_ && checkpointing_) || hasWorld_; }
  [[nodiscard]] bool placeWorld(WorldPlace place) override;
  void setFate(Fate fate) override { fate_ = fate; }

 private:
  [[nodiscard]] bool takesFrames() const { return fate_ != Fate::Leave && (kept_ || checkpointing_); }
  void addAlone(const FrameBatch& frames);
  /// On the spool's thread. The first `notes` bytes since the checkpoint began belong with it.
  hosting::Image write(const hosting::Checkpoint& checkpoint, std::size_t notes);
  // Each within a transaction.
  void open(WriteAhead::Transaction& transaction, std::uint64_t serial, WriteAhead::Listed listed);
  void append(WriteAhead::Transaction& transaction, ByteSpan bytes);
  void close(WriteAhead::Transaction& transaction, Tape::End end);

  const std::shared_ptr<Desk> desk_;
  const MatchSetup setup_;
  const bool isWorld_;
  std::atomic<Fate> fate_ = Fate::Leave;
  std::atomic<bool> kept_ = false, checkpointing_ = false, hasWorld_ = false;
  HashMemo memo_;
  // Under the write-ahead's lock.
  Tape* tape_ = nullptr;
  WriteAhead::Handle listed_;
  std::string summary_;
  std::optional<std::vector<std::uint8_t>> sinceCheckpoint_;
};

}  // namespace matchwood::recording
