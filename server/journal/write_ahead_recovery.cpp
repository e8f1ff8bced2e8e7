// Reads the slabs that an earlier process left, and finishes its journals' files from them.
#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <cstring>
#include <deque>

#include "journal/files.hpp"
#include "journal/write_ahead.hpp"

namespace matchwood::recording {
namespace {

struct Gathered {
  WriteAhead::Found found;
  bool isExact = false;  // whether `found` has all that was done to the journal
  std::vector<std::pair<std::uint64_t, std::string_view>> pieces;
};

/// False if the entries are malformed.
bool gather(std::string_view entries, std::map<std::uint64_t, Gathered>& journals) {
  for (Slab::Entry entry{}; !entries.empty(); entries.remove_prefix(entry.span())) {
    if (entries.size() < sizeof entry) return false;
    std::memcpy(&entry, entries.data(), sizeof entry);
    if (entry.span() > entries.size() || entry.kind > Slab::Entry::Kind::Drop) return false;
    const std::string_view bytes = entries.substr(sizeof entry, entry.size);
    Gathered& journal = journals[entry.journal];
    journal.found.length = entry.offset;
    if (entry.kind == Slab::Entry::Kind::Bytes) {
      journal.found.length += bytes.size();
      journal.pieces.emplace_back(entry.offset, bytes);
    } else if (entry.kind == Slab::Entry::Kind::Drop) {
      journal.found.dropped = true;
    } else {
      const std::size_t end = bytes.find('\0');
      if (end == std::string_view::npos || bytes.find('/') < end) return false;
      journal.found.name = bytes.substr(0, end);
      journal.found.summary = bytes.substr(end + 1);
      journal.isExact = true;
    }
  }
  return true;
}

/// Gives why the file is not whole, or nothing.
std::string finishFile(const std::filesystem::path& path, const Gathered& journal) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
  struct stat status{};
  if (fstat(file.number, &status) != 0) return std::generic_category().message(errno);
  auto length = static_cast<std::uint64_t>(status.st_size);
  for (const auto& [offset, bytes] : journal.pieces) {
    if (offset > length) break;
    if (offset + bytes.size() <= length) continue;
    if (const std::error_code error = writeAt(file, offset, bytes))
      return "its end cannot be written: " + error.message();
    length = offset + bytes.size();
  }
  if (length < journal.found.length) return "its journal lacks its end";
  // What was never committed was never acted on.
  if (journal.isExact && ftruncate(file.number, static_cast<off_t>(journal.found.length)) != 0)
    return std::generic_category().message(errno);
  return journal.isExact
             ? ""
             : "the disk had fallen behind when the server ended, so its journal may lack its end";
}

}  // namespace

std::map<std::uint64_t, std::filesystem::path> slabsIn(const std::filesystem::path& folder) {
  std::map<std::uint64_t, std::filesystem::path> slabs;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string stem = entry.path().stem();
    std::uint64_t number = 0;
    if (entry.path().extension() == ".ahead" &&
        std::from_chars(stem.data(), stem.data() + stem.size(), number).ec == std::errc{})
      slabs.emplace(number, entry.path());
  }
  return slabs;
}

std::map<std::uint64_t, WriteAhead::Found> WriteAhead::recover(const std::filesystem::path& folder,
                                                               const std::filesystem::path& journals) {
  std::deque<std::string> contents;
  std::map<std::uint64_t, Gathered> gathered;
  bool lostPower = false;
  for (const auto& [number, path] : slabsIn(folder)) {
    const std::string_view bytes = contents.emplace_back(readFile(path));
    Slab::Head head{};
    std::memcpy(&head, bytes.data(), std::min(sizeof head, bytes.size()));
    if (head.start == decltype(head.start){} && head.used == 0 && bytes.size() >= sizeof head)
      continue;  // it was being made
    if (bytes.empty()) continue;
    const bool isSlab = bytes.size() >= sizeof head &&
                        std::equal(head.start.begin(), head.start.end() - 1, Slab::signature.begin());
    if (isSlab && head.start != Slab::signature)
      throw std::runtime_error{path.string() + " is from a newer release"};
    if (head.used > 0) lostPower = head.boot != Slab::thisBoot() && head.closed == 0;
    const bool isWhole = isSlab && head.used <= bytes.size() - sizeof head &&
                         gather(bytes.substr(sizeof head, head.used), gathered);
    if (isWhole && head.overflowed == 0) continue;
    for (auto& [serial, journal] : gathered) journal.isExact = false;
  }
  std::map<std::uint64_t, Found> found;
  for (auto& [serial, journal] : gathered) {
    if (!journal.found.dropped && !journal.found.name.empty())
      journal.found.damage = finishFile(journals / journal.found.name, journal);
    if (lostPower)
      journal.found.damage = "the machine stopped without warning, so its journal may lack its end";
    found.emplace(serial, std::move(journal.found));
  }
  return found;
}

}  // namespace matchwood::recording
