#include "journal/write_ahead.hpp"

#include "host/log.hpp"
#include "journal/files.hpp"

namespace matchwood::recording {
namespace {

using SlabClock = std::chrono::steady_clock;
using EntryKind = Slab::Entry::Kind;

/// A slab is sized for a few seconds of what the last ones took.
constexpr std::size_t smallestSlab = std::size_t{1} << 20U, largestSlab = std::size_t{64} << 20U;
constexpr double secondsInSlab = 2;
constexpr std::size_t mostCopied = smallestSlab / 2;
/// With its time as the spare, this is under the 30 s after which Linux stores what has been written.
constexpr std::chrono::seconds slabLife{10};
constexpr std::chrono::milliseconds keeperInterval{250};

}  // namespace

WriteAhead::Handle WriteAhead::Transaction::list(std::uint64_t serial, Listed listed) {
  const Handle journal = owner_.listed_.insert_or_assign(serial, std::move(listed)).first;
  owner_.addListing(journal);
  return journal;
}

void WriteAhead::Transaction::setSummary(Handle journal, std::string summary) {
  journal->second.summary = std::move(summary);
  owner_.addListing(journal);
}

bool WriteAhead::Transaction::append(Handle journal, ByteSpan bytes) {
  const std::uint64_t offset = std::exchange(journal->second.length, journal->second.length + bytes.size());
  if (bytes.size() > mostCopied || owner_.entries_.size() > mostCopied) {
    owner_.add({journal->first, journal->second.length, 0, EntryKind::Bytes}, {});
    return false;
  }
  owner_.add({journal->first, offset, 0, EntryKind::Bytes},
             {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
  return true;
}

void WriteAhead::Transaction::drop(Handle journal) {
  owner_.add({journal->first, 0, 0, EntryKind::Drop}, {});
  owner_.listed_.erase(journal);
}

void WriteAhead::add(Slab::Entry entry, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) entry.size += static_cast<std::uint32_t>(part.size());
  const std::size_t end = entries_.size() + entry.span();
  const auto* first = reinterpret_cast<const std::uint8_t*>(&entry);
  entries_.insert(entries_.end(), first, first + sizeof entry);
  for (const std::string_view part : parts) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(part.data());
    entries_.insert(entries_.end(), bytes, bytes + part.size());
  }
  entries_.resize(end);
}

void WriteAhead::addListing(Handle journal) {
  const auto& [name, summary, length] = journal->second;
  add({journal->first, length, 0, EntryKind::List}, {{name.c_str(), name.size() + 1}, summary});
}

void WriteAhead::commit() {
  if (current_ && !entries_.empty()) {
    if (!current_->hasRoomFor(entries_.size()) && spare_ && spare_->hasRoomFor(entries_.size()))
      retireCurrent();
    current_->hasRoomFor(entries_.size()) ? current_->append(entries_) : current_->markOverflowed();
    bytesCopied_ += entries_.size();
  }
  entries_.clear();
}

void WriteAhead::retireCurrent() {
  if (current_) retired_.push_back(std::move(current_));
  current_ = std::move(spare_);
  isListed_ = false;
  wake_.notify_one();
}

bool WriteAhead::listAll() {
  for (auto journal = listed_.begin(); journal != listed_.end(); ++journal) addListing(journal);
  listingBytes_ = entries_.size();
  const bool fits = current_ && current_->hasRoomFor(entries_.size());
  if (fits && !entries_.empty()) current_->append(entries_);
  entries_.clear();
  return isListed_ = fits;
}

std::unique_ptr<Slab> WriteAhead::makeSlab(std::size_t bytes) {
  try {
    auto slab = std::make_unique<Slab>(folder_ / (std::to_string(nextSlab_++) + ".ahead"), bytes);
    saidFull_ = false;
    return slab;
  } catch (const std::system_error& error) {
    if (!std::exchange(saidFull_, true))
      hosting::log(hosting::Severity::Warning, {},
                   std::string{"Matches may not survive a crash: "} + error.what());
    return nullptr;
  }
}

void WriteAhead::start(const std::filesystem::path& folder, Spool& spool) {
  folder_ = folder;
  spool_ = &spool;
  const auto inherited = slabsIn(folder);
  if (!inherited.empty()) nextSlab_ = inherited.rbegin()->first + 1;
  const std::scoped_lock lock{mutex_};
  listAll();  // for its size
  current_ = makeSlab(smallestSlab + 2 * listingBytes_);
  listAll();
  // Even on a full disk: they would claim that the files end where they did, whatever is played from now on.
  for (const auto& [number, path] : inherited) unlink(path.c_str());
  spool.post([folder] { std::ignore = syncFolder(folder); });
  keeper_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void WriteAhead::run(const std::stop_token& stop) {
  ignoreFileSizeSignal();
  SlabClock::time_point since = SlabClock::now();
  std::unique_lock lock{mutex_};
  while (!stop.stop_requested()) {
    const std::chrono::duration<double> age = SlabClock::now() - since;
    if (spare_ && (!current_ || current_->overflowed() || !isListed_ || (age > slabLife && bytesCopied_ > 0)))
      retireCurrent();
    if (!isListed_ && listAll()) {
      spool_->post([slabs = std::exchange(retired_, {})] {
        for (const auto& slab : slabs) slab->deleteFile();
      });
    }
    if (!spare_) {
      const double wanted = secondsInSlab * static_cast<double>(std::exchange(bytesCopied_, 0)) / age.count();
      const std::size_t bytes =
          static_cast<std::size_t>(std::clamp<double>(wanted, smallestSlab, largestSlab)) + 2 * listingBytes_;
      since = SlabClock::now();
      lock.unlock();
      std::unique_ptr<Slab> made = makeSlab(bytes);
      lock.lock();
      spare_ = std::move(made);
      if (spare_) continue;
    }
    const bool hadSpare = spare_ != nullptr;
    wake_.wait_for(lock, stop, keeperInterval, [&] { return hadSpare && !spare_; });
  }
}

void WriteAhead::stop(bool planned) {
  keeper_ = {};
  const std::scoped_lock lock{mutex_};
  if (planned && current_) {
    if (!listAll() && spare_) {
      retireCurrent();
      listAll();
    }
    if (isListed_) current_->markClosed();
    if (spare_) spare_->deleteFile();
    for (const auto& slab : isListed_ ? retired_ : decltype(retired_){}) slab->deleteFile();
    if (listed_.empty()) current_->deleteFile();
  }
  current_.reset();
  spare_.reset();
  retired_.clear();
}

}  // namespace matchwood::recording
