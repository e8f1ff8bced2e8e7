#include "journal/file_journal.hpp"

#include "host/log.hpp"
#include "journal/files.hpp"
#include "match/checkpoint.hpp"

namespace matchwood::recording {

FileJournal::~FileJournal() {
  WriteAhead::Transaction transaction{desk_->ahead};
  const Fate fate = desk_->stopped ? Fate::Leave : fate_.load();
  if (fate == Fate::DeleteWithWorld) {
    // A crash before the world's file has gone finds the journal, and closes the match again.
    desk_->spool->post(
        [desk = desk_.get(), tape = tape_, listed = listed_, world = desk_->worldPath(setup_.id)] {
          unlink(world.c_str());
          if (tape == nullptr) return;
          WriteAhead::Transaction{desk->ahead}.drop(listed);
          tape->end = Tape::End::Delete;
          tape->closed = true;
        });
  } else {
    close(transaction, fate == Fate::Leave             ? Tape::End::Leave
                       : fate == Fate::KeepAsRecording ? Tape::End::Rename
                                                       : Tape::End::Delete);
  }
}

void FileJournal::open(WriteAhead::Transaction& transaction, std::uint64_t serial,
                       WriteAhead::Listed listed) {
  tape_ = &desk_->spool->open(setup_.id, desk_->journalPath(listed.name), listed.length);
  tape_->begun = true;
  summary_ = listed.summary;
  listed_ = transaction.list(serial, std::move(listed));
  kept_ = true;
}

void FileJournal::close(WriteAhead::Transaction& transaction, Tape::End end) {
  if (!tape_) return;
  if (end != Tape::End::Leave) transaction.drop(listed_);
  tape_->end = end;
  std::exchange(tape_, nullptr)->closed = true;
  kept_ = false;
}

void FileJournal::append(WriteAhead::Transaction& transaction, ByteSpan bytes) {
  if (!tape_ || desk_->stopped) return;
  if (!tape_->stopped.load(std::memory_order_relaxed)) {
    if (tape_->append(bytes))
      return transaction.append(listed_, bytes) ? desk_->spool->hurryIfFilling() : desk_->spool->hurry();
    desk_->spool->logStopped(*tape_, "the disk is too slow, and the buffer is full");
  }
  close(transaction, Tape::End::Delete);
}

void FileJournal::begin() {
  FrameBatch& frames = FrameBatch::fresh();
  frames.addStart(desk_->shape.headerFor(setup_));
  const std::uint64_t serial = desk_->nextSerial++;
  WriteAhead::Transaction transaction{desk_->ahead};
  open(transaction, serial, {Desk::nameFor(setup_.id, serial)});
  addFrames(transaction, frames);
}

void FileJournal::adopt(std::uint64_t serial, WriteAhead::Listed listed) {
  WriteAhead::Transaction transaction{desk_->ahead};
  open(transaction, serial, std::move(listed));
}

void FileJournal::addFrames(WriteAhead::Transaction& transaction, const FrameBatch& frames) {
  if (!frames.isWhole()) {
    if (tape_) desk_->spool->logStopped(*tape_, "one tick brought more than a frame can hold");
    sinceCheckpoint_.reset();
    return close(transaction, Tape::End::Delete);
  }
  if (sinceCheckpoint_)
    sinceCheckpoint_->insert(sinceCheckpoint_->end(), frames.bytes().begin(), frames.bytes().end());
  if (sinceCheckpoint_ && sinceCheckpoint_->size() > desk_->options.maxBufferBytes) sinceCheckpoint_.reset();
  append(transaction, frames.bytes());
}

void FileJournal::addAlone(const FrameBatch& frames) {
  WriteAhead::Transaction transaction{desk_->ahead};
  addFrames(transaction, frames);
}

void FileJournal::setSummary(WriteAhead::Transaction& transaction, std::string summary) {
  summary_ = std::move(summary);
  if (tape_) transaction.setSummary(listed_, summary_);
}

void FileJournal::addHeader() {
  FrameBatch& frames = FrameBatch::fresh();
  frames.addHeader(desk_->shape.headerFor(setup_));
  addAlone(frames);
}

void FileJournal::add(const hosting::Notes& notes) {
  if (!takesFrames()) return;
  FrameBatch& frames = FrameBatch::fresh();
  frames.addNotes(notes);
  addAlone(frames);
}

void FileJournal::addTick(const hosting::Notes* notes, const TickRecord& record) {
  if (!takesFrames()) return;
  FrameBatch& frames = FrameBatch::fresh();
  if (notes) frames.addNotes(*notes);
  frames.addRecord({.hashed = false}, record);
  addAlone(frames);
}

void FileJournal::addShown(const hosting::Notes* notes, World* world, const GivenIds& ids) {
  if (!takesFrames()) return;
  thread_local PartHashes hashes;
  thread_local Aftermath shown;
  shown.hashed = world != nullptr;
  shown.changed.clear();
  if (world) {
    desk_->shape.hasher().hash(*world, hashes, memo_);
    for (const PartHash& hash : hashes) shown.changed.push_back({hash.part, hash.value});
  }
  FrameBatch& frames = FrameBatch::fresh();
  if (notes) frames.addNotes(*notes);
  frames.addShown(shown, ids);
  addAlone(frames);
}

void FileJournal::beginCheckpoint() {
  const WriteAhead::Transaction transaction{desk_->ahead};
  checkpointing_ = true;
  sinceCheckpoint_.emplace();
}

std::shared_future<hosting::Image> FileJournal::endCheckpoint(
    std::shared_ptr<const hosting::Checkpoint> checkpoint) {
  std::size_t notes = 0;
  {
    const WriteAhead::Transaction transaction{desk_->ahead};
    if (!checkpoint) {
      sinceCheckpoint_.reset();
      checkpointing_ = false;
      return {};
    }
    if (sinceCheckpoint_) notes = sinceCheckpoint_->size();
  }
  std::promise<hosting::Image> promise;
  std::shared_future<hosting::Image> image = promise.get_future();
  auto task = [self = shared_from_this(), held = std::move(checkpoint), notes,
               done = std::move(promise)]() mutable {
    hosting::Image written;
    try {
      written = self->write(*held, notes);
    } catch (const std::exception& error) {
      hosting::log(hosting::Severity::Error, self->setup_.id,
                   std::string{"has no checkpoint: "} + error.what());
      const WriteAhead::Transaction transaction{self->desk_->ahead};
      self->sinceCheckpoint_.reset();
    }
    self->checkpointing_ = false;
    done.set_value(std::move(written));
  };
  desk_->spool ? desk_->spool->post(std::move(task)) : task();
  return image;
}

hosting::Image FileJournal::write(const hosting::Checkpoint& checkpoint, std::size_t notes) {
  FrameBatch start, body;
  start.addStart(desk_->shape.headerFor(setup_));
  body.addCheckpoint(checkpoint.tick(), checkpoint.encode());
  hosting::Image image{{start.bytes().begin(), start.bytes().end()}};
  image.bytes.insert(image.bytes.end(), body.bytes().begin(), body.bytes().end());
  const auto takeRest = [&](bool last) {
    if (!sinceCheckpoint_) throw std::length_error{"too much was played while it was written"};
    image.bytes.insert(image.bytes.end(), sinceCheckpoint_->begin(), sinceCheckpoint_->end());
    last ? sinceCheckpoint_.reset() : sinceCheckpoint_->clear();
  };
  std::string summary;
  {
    const WriteAhead::Transaction transaction{desk_->ahead};
    takeRest(!desk_->spool);
    summary = summary_;
  }
  if (!desk_->spool) return image;

  const std::uint64_t serial = desk_->nextSerial++;
  const std::string name = Desk::nameFor(setup_.id, serial);
  const std::size_t head = image.bytes.size();
  std::error_code error = writeFile(desk_->journalPath(name), asText(image.bytes));
  {
    WriteAhead::Transaction transaction{desk_->ahead};
    takeRest(true);
    if (!error) {
      close(transaction, Tape::End::Delete);
      open(transaction, serial, {name, summary_, head});
      append(transaction, ByteSpan{image.bytes}.subspan(head));
    }
  }
  if (isWorld_ && fate_ != Fate::DeleteWithWorld) {
    // Without the ticks since, one of which may be the one that fails.
    const std::size_t afterStart = start.bytes().size();
    start.addSummary(summary);
    const std::error_code worldError =
        replaceFile(desk_->worldPath(setup_.id),
                    std::string{asText(start.bytes())}.append(
                        asText(image.bytes).substr(afterStart, body.bytes().size() + notes)));
    image.onDisk = !worldError;
    hasWorld_ = hasWorld_ || image.onDisk;
    if (!error) error = worldError;
  }
  if (error)
    hosting::log(hosting::Severity::Warning, setup_.id, "cannot write its checkpoint: " + error.message());
  return image;
}

std::optional<std::string> FileJournal::read(std::uint64_t offset, std::size_t most) {
  std::string path;
  std::uint64_t length = 0;
  {
    const WriteAhead::Transaction transaction{desk_->ahead};
    if (!tape_) return std::nullopt;
    path = tape_->path;
    length = listed_->second.length;
  }
  desk_->spool->flush();
  const auto wanted =
      static_cast<std::size_t>(std::min<std::uint64_t>(most, length - std::min(length, offset)));
  std::string bytes = readFile(path, offset, wanted);
  return bytes.size() == wanted ? std::optional{std::move(bytes)} : std::nullopt;
}

bool FileJournal::placeWorld(WorldPlace place) {
  if (!isWorld_) return true;
  const std::filesystem::path here = desk_->worldPath(setup_.id), aside = here.string() + ".moving";
  const int result = place == WorldPlace::Gone    ? unlink(aside.c_str())
                     : place == WorldPlace::Aside ? std::rename(here.c_str(), aside.c_str())
                                                  : std::rename(aside.c_str(), here.c_str());
  if (result != 0) return errno == ENOENT;
  hasWorld_ = place == WorldPlace::Here;
  return !syncFolder(here.parent_path());
}

}  // namespace matchwood::recording
