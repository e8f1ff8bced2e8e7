#include "journal/slab.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace matchwood::recording {

const std::array<char, 40>& Slab::thisBoot() {
  static const std::array<char, 40> boot = [] {
    std::array<char, 40> id{};
    std::ifstream{"/proc/sys/kernel/random/boot_id"}.getline(id.data(), std::ssize(id));
    return id;
  }();
  return boot;
}

Slab::Slab(std::filesystem::path path, std::size_t bytes)
    : path_(std::move(path)), size_(bytes), memory_(MAP_FAILED) {
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
  int error = file < 0 ? errno : posix_fallocate(file, 0, static_cast<off_t>(size_));
  if (error == 0) memory_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (error == 0 && memory_ == MAP_FAILED) error = errno;
  // Where a write would find the disk full, this fails instead. Kernels before 5.14 do not know it.
  if (error == 0 && madvise(memory_, size_, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) error = ENOSPC;
  if (file >= 0) close(file);
  if (error != 0) {
    if (memory_ != MAP_FAILED) munmap(memory_, size_);
    deleteFile();
    throw std::system_error{error, std::generic_category(), "cannot write " + path_.string()};
  }
  head().boot = thisBoot();
  std::atomic_signal_fence(std::memory_order_release);
  head().start = signature;
}

Slab::~Slab() { munmap(memory_, size_); }

void Slab::append(ByteSpan entries) {
  std::memcpy(static_cast<std::uint8_t*>(memory_) + sizeof(Head) + used(), entries.data(), entries.size());
  std::atomic_ref{head().used}.store(used() + entries.size(), std::memory_order_release);
}

void Slab::deleteFile() const { unlink(path_.c_str()); }

}  // namespace matchwood::recording
