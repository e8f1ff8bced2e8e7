#include "journal/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <charconv>
#include <matchwood/support/ids.hpp>
#include <sstream>

#include "host/log.hpp"
#include "host/note_values.hpp"

namespace matchwood {
namespace recording {
namespace {

namespace fs = std::filesystem;
using hosting::Severity;

/// A process that has been killed may take a moment to let go.
constexpr std::chrono::milliseconds lockPatience{1000}, lockInterval{10};
/// For a server that has yet to ask how its move ended.
constexpr std::chrono::days arrivalMemory{8};

std::atomic<int> blameFile{-1};

void makePrivateFolder(const fs::path& folder) {
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    throw std::system_error{errno, std::generic_category()};
}

}  // namespace

MatchSetup setupOf(const Header& header, const hosting::notes::SummaryT& summary) {
  MatchSetup setup = header.setup;
  if (!isPlainId(setup.id)) damaged("its match has no possible id");
  setup.code = hosting::toggleSeal(summary.sealed_code, setup.secret);
  setup.key = summary.key;
  return setup;
}

Store::Store(const Game& game, const StateOptions& options) : desk_(std::make_shared<Desk>(game, options)) {
  const fs::path& folder = options.folder;
  if (folder.empty()) return;
  const std::string cannot = "cannot keep state in " + folder.string() + ": ";
  try {
    lock();
  } catch (const std::runtime_error& error) {
    throw StateFolder::Unavailable{cannot + error.what()};
  }
  try {
    desk_->spool.emplace(RecordingOptions{folder / "kept", options.maxDiskBytes, options.maxBufferBytes},
                         Spool::Purpose::Journals);
    std::istringstream lines{readFile(folder / "crashed")};
    findWorlds(findJournals({std::istream_iterator<std::string>{lines}, {}}));
    desk_->ahead.start(folder, *desk_->spool);
    for (const auto& entry : fs::directory_iterator{folder / "arrivals"}) {
      if (entry.last_write_time() + arrivalMemory < fs::file_time_type::clock::now()) fs::remove(entry);
    }
  } catch (const std::exception& error) {
    stop(false);
    throw std::runtime_error{cannot + error.what()};
  }
  crashed_.emplace(open((folder / "crashed").c_str(),
                        O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600));
  blameFile = crashed_->number;
}

Store::~Store() { stop(true); }

void Store::lock() {
  const fs::path& folder = desk_->options.folder;
  fs::create_directories(fs::absolute(folder).lexically_normal().parent_path());
  makePrivateFolder(folder);
  lock_.emplace(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (lock_->number < 0) throw std::system_error{errno, std::generic_category()};
  for (auto waited = lockInterval; flock(lock_->number, LOCK_EX | LOCK_NB) != 0; waited += lockInterval) {
    if (errno != EWOULDBLOCK) throw std::system_error{errno, std::generic_category()};
    if (waited > lockPatience) throw std::runtime_error{"another server is using it"};
    std::this_thread::sleep_for(lockInterval);
  }
  // One that is not the server's own, such as a mounted volume, keeps its mode. All inside it is private
  // anyway.
  if (std::distance(fs::directory_iterator{folder}, {}) == 1) chmod(folder.c_str(), 0700);
  for (const char* part : {"journals", "worlds", "kept", "arrivals"}) makePrivateFolder(folder / part);
  // Another game would find none of the matches fit to go on, and end them all.
  const std::string owner = readFile(folder / "lock");
  if (owner.empty()) {
    std::ignore = writeAt(*lock_, 0, desk_->game.name());
  } else if (owner != desk_->game.name()) {
    throw std::runtime_error{"it belongs to the game \"" + owner + '"'};
  }
}

std::set<std::string> Store::findJournals(const std::set<std::string>& blamed) {
  std::map<std::uint64_t, WriteAhead::Found> listed =
      WriteAhead::recover(desk_->options.folder, desk_->journalPath(""));
  if (!listed.empty()) desk_->nextSerial = listed.rbegin()->first + 1;
  // A match has two for a moment, after a checkpoint or when it comes back from another server.
  std::map<std::string, std::map<std::pair<bool, std::uint64_t>, fs::path>> byMatch;
  for (const auto& entry : fs::directory_iterator{desk_->journalPath("")}) {
    const std::string stem = entry.path().stem();
    const std::size_t dash = stem.rfind('-');
    std::uint64_t serial = 0;
    if (entry.path().extension() == ".arriving") fs::remove(entry);
    if (entry.path().extension() != ".mwrec" || dash == std::string::npos) continue;
    if (std::from_chars(stem.data() + dash + 1, stem.data() + stem.size(), serial).ec != std::errc{})
      continue;
    desk_->nextSerial = std::max(desk_->nextSerial.load(), serial + 1);
    const auto found = listed.find(serial);
    if (found != listed.end() && found->second.dropped) {
      const auto summary = hosting::decodeSummary(found->second.summary);
      summary && !summary->doom.empty() ? keep(stem.substr(0, dash), entry)
                                        : static_cast<void>(fs::remove(entry));
    } else {
      byMatch[stem.substr(0, dash)][{found != listed.end() && !found->second.name.empty(), serial}] = entry;
    }
  }
  std::set<std::string> ids;
  for (auto& [id, files] : byMatch) {
    const auto newest = files.extract(std::prev(files.end()));
    for (const auto& [rank, older] : files) fs::remove(older);
    const auto [isListed, serial] = newest.key();
    WriteAhead::Found found = std::move(listed[serial]);
    if (!isListed) found = {{newest.mapped().filename()}, false, "nothing says where its journal ends"};
    const std::size_t before = stored_.size();
    takeJournal(id, serial, std::move(found), blamed.contains(id));
    if (stored_.size() > before && stored_.back()->summary().passage != hosting::notes::Passage::Gone &&
        isListed)
      ids.insert(id);
  }
  return ids;
}

void Store::takeJournal(const std::string& id, std::uint64_t serial, WriteAhead::Found found, bool isBlamed) {
  fs::path file = desk_->journalPath(found.name);
  hosting::notes::SummaryT summary =
      hosting::decodeSummary(found.summary).value_or(hosting::notes::SummaryT{});
  if (!found.damage.empty()) summary.doom = found.damage;
  if (isBlamed) summary.doom = "its code crashed the server";
  found.summary = hosting::encodeSummary(summary);
  found.length = fs::file_size(file);
  try {
    const MatchSetup setup = setupOf(Reader{desk_->game, file}.header(), summary);
    if (setup.id != id) damaged("it is another match's");
    auto stored =
        std::make_shared<Restoration>(desk_, setup, found.summary, summary.doom, [file] { return file; });
    stored->file()->adopt(serial, std::move(found));
    if (fs::exists(desk_->worldPath(id))) stored->file()->noteWorld();
    if (summary.passage == hosting::notes::Passage::Gone)
      std::ignore = stored->file()->placeWorld(hosting::Journal::WorldPlace::Gone);
    if (isPlainId(summary.arrival_id) && summary.passage == hosting::notes::Passage::None)
      std::ignore = writeFile(desk_->arrivalPath(summary.arrival_id), {});
    if (!rootSecret_ || summary.arrival_id.empty()) rootSecret_ = setup.rootSecret;
    stored_.push_back(std::move(stored));
  } catch (const RecordingError& error) {
    hosting::log(Severity::Error, id, std::string{"cannot be restored: "} + error.what());
    keep(id, file);
  }
}

void Store::keep(const std::string& id, const fs::path& journal) {
  Tape& tape = desk_->spool->open(id, journal, fs::file_size(journal));
  tape.end = Tape::End::Rename;
  tape.closed = true;
}

void Store::findWorlds(const std::set<std::string>& awake) {
  for (const auto& entry : fs::directory_iterator{desk_->options.folder / "worlds"}) {
    const std::string id = entry.path().stem();
    if (entry.path().extension() == ".new") fs::remove(entry);
    if (entry.path().extension() != ".mwrec" || awake.contains(id)) continue;
    try {
      Reader reader{desk_->game, entry};
      auto summary = reader.skim() && reader.holds() == Holds::Summary
                         ? hosting::decodeSummary(asText(reader.bytes()))
                         : std::nullopt;
      if (!summary || reader.header().setup.id != id) damaged("it is not that world's file");
      if (!rootSecret_) rootSecret_ = reader.header().setup.rootSecret;
      sleepers_.push_back({setupOf(reader.header(), *summary), std::move(*summary)});
    } catch (const RecordingError& error) {
      unusableWorld_ = id;
      hosting::log(Severity::Error, id,
                   "cannot be woken, and no new world is made until " + entry.path().string() +
                       " is mended or moved away: " + error.what());
    }
  }
}

std::shared_ptr<hosting::Journal> Store::start(const MatchSetup& setup, bool isWorld) {
  auto journal = std::make_shared<FileJournal>(desk_, setup, isWorld);
  if (keeps()) journal->begin();
  return journal;
}

std::shared_ptr<hosting::StoredMatch> Store::wake(Sleeper sleeper) {
  hosting::notes::SummaryT& summary = sleeper.summary;
  summary.savers.clear();
  summary.doom = summary.arrival_id = "";
  summary.passage = hosting::notes::Passage::None;
  summary.attempts = 0;
  summary.woken = true;
  summary.job_series = randomWord();
  const auto journal = std::make_shared<std::weak_ptr<FileJournal>>();
  const std::string encoded = hosting::encodeSummary(summary);
  // On a full disk it plays without a journal.
  const auto copy = [desk = desk_, journal, encoded, id = sleeper.setup.id] {
    desk->spool->awaitTasks();  // a world that has just failed may have a checkpoint on its way
    const std::uint64_t serial = desk->nextSerial++;
    const std::string name = Desk::nameFor(id, serial), bytes = readFile(desk->worldPath(id));
    if (writeFile(desk->journalPath(name), bytes)) return desk->worldPath(id);
    journal->lock()->adopt(serial, {name, encoded, bytes.size()});
    return desk->journalPath(name);
  };
  auto stored = std::make_shared<Restoration>(desk_, std::move(sleeper.setup), encoded, "", copy);
  stored->file()->noteWorld();
  *journal = stored->file();
  return stored;
}

void Store::add(std::span<const Entry> entries) {
  std::vector<std::pair<FrameBatch, std::string>> encoded(entries.size());
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].notes) encoded[index].first.addNotes(*entries[index].notes);
    if (entries[index].summary) encoded[index].second = hosting::encodeSummary(*entries[index].summary);
  }
  WriteAhead::Transaction transaction{desk_->ahead};
  for (std::size_t index = 0; index < entries.size(); ++index) {
    auto& journal = static_cast<FileJournal&>(*entries[index].journal);
    if (entries[index].notes) journal.addFrames(transaction, encoded[index].first);
    if (entries[index].summary) journal.setSummary(transaction, std::move(encoded[index].second));
  }
}

void Store::stop(bool planned) {
  if (desk_->stopped) return;
  int own = crashed_ ? crashed_->number : -1;
  blameFile.compare_exchange_strong(own, -1);
  if (!planned) {
    desk_->stopped = true;
    desk_->ahead.stop(false);
  }
  if (desk_->spool) desk_->spool->stop(!planned);
  desk_->stopped = true;
  desk_->ahead.stop(planned);
  lock_.reset();
}

}  // namespace recording

StateFolder::StateFolder(const Game& game, const StateOptions& options)
    : store_(std::make_unique<recording::Store>(game, options)) {}
StateFolder::~StateFolder() = default;
hosting::JournalStore& StateFolder::journals() { return *store_; }
void StateFolder::stop() { store_->stop(true); }
void StateFolder::cut() { store_->stop(false); }

void StateFolder::blame(std::string_view matchId) noexcept {
  char end = '\n';
  const std::array line{iovec{const_cast<char*>(matchId.data()), matchId.size()}, iovec{&end, 1}};
  if (recording::blameFile >= 0 && !matchId.empty())
    std::ignore = writev(recording::blameFile, line.data(), line.size());
}

}  // namespace matchwood
