#include "journal/folder.hpp"

#include <fmt/chrono.h>
#include <fnmatch.h>
#include <unistd.h>

namespace matchwood::recording {
namespace {

/// Only files that are still named as the server names them are counted, or deleted.
constexpr const char* ownNames =
    "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z-*.mwrec";

/// A file takes whole blocks, so many small ones cannot slip under the cap.
constexpr std::uint64_t onDisk(std::uint64_t size) {
  constexpr std::uint64_t block = 4096;
  return (size + block - 1) / block * block;
}

}  // namespace

Folder::Folder(const std::filesystem::path& path, std::uint64_t maxBytes)
    : path_(std::filesystem::absolute(path)), maxBytes_(maxBytes) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (!error && access(path_.c_str(), R_OK | W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (error)
    throw std::runtime_error{fmt::format("cannot record to {}: {}", path_.string(), error.message())};

  for (const auto& entry : std::filesystem::directory_iterator{path_}) {
    if (fnmatch(ownNames, entry.path().filename().c_str(), 0) == 0) note(entry.path());
  }
}

void Folder::note(const std::string& file) {
  std::error_code noSize, noTime;
  const Finished found{std::filesystem::last_write_time(file, noTime), file,
                       onDisk(std::filesystem::file_size(file, noSize))};
  if (!noSize && !noTime && finished_.insert(found).second) finishedBytes_ += found.bytes;
}

bool Folder::deleteOldest() {
  const Finished oldest = *finished_.begin();
  std::error_code error;
  // Another server may still be writing it, as one that drains while this one takes over.
  const bool hasGrown = std::filesystem::last_write_time(oldest.path, error) > oldest.written;
  if (!hasGrown && unlink(oldest.path.c_str()) != 0 && errno != ENOENT) return false;
  finishedBytes_ -= oldest.bytes;
  finished_.erase(finished_.begin());
  if (hasGrown) note(oldest.path);
  return true;
}

std::string Folder::pathFor(std::string_view matchId) const {
  return path_ / fmt::format("{:%Y%m%dT%H%M%S}Z-{}.mwrec", fmt::gmtime(std::time(nullptr)), matchId);
}

bool Folder::grow(std::uint64_t& charged, std::uint64_t size) {
  const std::uint64_t wanted = liveBytes_ + onDisk(size) - charged;
  if (wanted > maxBytes_) return false;
  while (wanted + finishedBytes_ > maxBytes_) {
    if (!deleteOldest()) return false;
  }
  liveBytes_ = wanted;
  charged = onDisk(size);
  return true;
}

void Folder::finish(const std::string& file, std::uint64_t charged) {
  forget(charged);
  note(file);
}

}  // namespace matchwood::recording
