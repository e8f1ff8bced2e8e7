#include "journal/tape.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace matchwood::recording {
namespace {

constexpr std::size_t chunkBytes = 4096;

constexpr std::uint64_t chunksFor(std::uint64_t bytes) { return (bytes + chunkBytes - 1) / chunkBytes; }

}  // namespace

std::atomic<bool> processIsDying{false};

struct Tape::Chunk {
  explicit Chunk(std::uint64_t offset) : start(offset) {}
  [[nodiscard]] std::uint64_t end() const { return start + chunkBytes; }

  const std::uint64_t start;  // in the file
  std::atomic<Chunk*> next{nullptr};
  std::array<std::uint8_t, chunkBytes> bytes;
};

Tape::Tape(std::string file, std::string match, BufferBudget& budget, std::uint64_t start)
    : path(std::move(file)),
      matchId(std::move(match)),
      budget_(&budget),
      start_(start),
      size_(start),
      written_(start) {}

Tape::~Tape() {
  for (const Chunk* chunk = first_; chunk != nullptr; budget_->used -= chunkBytes) {
    delete std::exchange(chunk, chunk->next.load());
  }
}

bool Tape::append(ByteSpan bytes) {
  std::uint64_t at = size_.load(std::memory_order_relaxed);
  const std::size_t needed = (chunksFor(at - start_ + bytes.size()) - chunksFor(at - start_)) * chunkBytes;
  if (needed > 0 && budget_->used.fetch_add(needed) + needed > budget_->limit) {
    budget_->used -= needed;
    return false;
  }
  while (!bytes.empty()) {
    if ((at - start_) % chunkBytes == 0) {
      auto* chunk = new Chunk{at};
      (last_ ? last_->next : first_) = chunk;
      last_ = chunk;
    }
    const std::size_t count = std::min<std::size_t>(bytes.size(), last_->end() - at);
    std::copy_n(bytes.data(), count, &last_->bytes[at - last_->start]);
    bytes = bytes.subspan(count);
    at += count;
  }
  size_.store(at, std::memory_order_release);
  return true;
}

// The file is open only for the write, so thousands of matches hold no descriptors.
int Tape::write(std::uint64_t upTo) noexcept {
  const Chunk* chunk = first_;
  std::uint64_t at = written_;
  if (chunk == nullptr || at < chunk->start || at >= upTo) return 0;
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (at == 0 ? O_CREAT : 0), 0600);
  if (file < 0) return errno;
  int error = 0;
  while (at < upTo && error == 0) {
    while (chunk->end() <= at) chunk = chunk->next;
    const ssize_t count = pwrite(file, &chunk->bytes[at - chunk->start], std::min(upTo, chunk->end()) - at,
                                 static_cast<off_t>(at));
    if (count > 0) {
      at += count;
    } else if (count == 0 || errno != EINTR) {
      error = count == 0 ? ENOSPC : errno;
    }
  }
  written_ = at;
  return close(file) != 0 && error == 0 ? errno : error;
}

void Tape::release(std::uint64_t upTo) {
  // The last chunk stays, since the match links the next one to it.
  for (Chunk* chunk = first_; chunk != nullptr && chunk->end() <= upTo && chunk->next != nullptr;
       chunk = first_) {
    first_ = chunk->next.load();
    if (processIsDying) return;
    delete chunk;
    budget_->used -= chunkBytes;
  }
}

}  // namespace matchwood::recording
