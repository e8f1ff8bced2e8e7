#include "journal/files.hpp"

#include <fcntl.h>

#include <csignal>
#include <fstream>

namespace matchwood::recording {
namespace {

std::error_code lastError() { return {errno, std::generic_category()}; }

}  // namespace

std::string readFile(const std::filesystem::path& path, std::uint64_t offset, std::size_t most) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  std::string bytes(error || offset > size ? 0 : std::min<std::uint64_t>(size - offset, most), '\0');
  std::ifstream file{path, std::ios::binary};
  bytes.resize(static_cast<std::size_t>(
      file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)).gcount()));
  return bytes;
}

std::error_code writeAt(const Descriptor& file, std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file.number, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return lastError();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
  return {};
}

std::error_code writeFile(const std::filesystem::path& path, std::string_view bytes, bool sync) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600)};
  std::error_code error = file.number < 0 ? lastError() : writeAt(file, 0, bytes);
  if (!error && sync && fdatasync(file.number) != 0) error = lastError();
  if (error) unlink(path.c_str());
  return error;
}

std::error_code replaceFile(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = path.string() + ".new";
  std::error_code error = writeFile(draft, bytes, true);
  if (!error) std::filesystem::rename(draft, path, error);
  return error ? error : syncFolder(path.parent_path());
}

std::error_code syncFolder(const std::filesystem::path& folder) {
  const Descriptor file{open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  return fsync(file.number) == 0 ? std::error_code{} : lastError();
}

void ignoreFileSizeSignal() {
  sigset_t tooLarge;
  sigemptyset(&tooLarge);
  sigaddset(&tooLarge, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &tooLarge, nullptr);
}

}  // namespace matchwood::recording
