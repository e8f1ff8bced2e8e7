#include <matchwood/ecs/detail/job_queue.hpp>

#include <algorithm>

namespace matchwood::ecs_detail {

constexpr std::size_t smallestBlock = 256;
constexpr std::size_t largestBlock = 1 << 16;

/// A header, followed by `capacity` bytes.
struct JobQueue::Block {
  Block* next;
  std::size_t capacity;
  std::size_t used;
  bool usedLately = false;

  void* take(std::size_t size, std::size_t alignment) {
    void* start = reinterpret_cast<std::byte*>(this + 1) + used;
    std::size_t room = capacity - used;
    if (std::align(alignment, size, start, room) == nullptr) return nullptr;
    used = capacity - room + size;
    return start;
  }
};

void* JobQueue::allocate(std::size_t size, std::size_t alignment) {
  while (true) {
    if (current_ != nullptr) {
      if (void* start = current_->take(size, alignment)) return start;
    }
    Block*& next = current_ != nullptr ? current_->next : first_;
    if (next == nullptr) {
      const std::size_t usual =
          current_ != nullptr ? std::min(2 * current_->capacity, largestBlock) : smallestBlock;
      const std::size_t capacity = std::max(usual, size + alignment);
      next = ::new (::operator new(sizeof(Block) + capacity)) Block{nullptr, capacity, 0};
    }
    current_ = next;
    current_->used = 0;
    current_->usedLately = true;
  }
}

void JobQueue::link(Job& job) noexcept {
  (head_ == nullptr ? head_ : tail_->next) = &job;
  tail_ = &job;
  ++size_;
  ++unretired_;
}

JobQueue::Job& JobQueue::pop() noexcept {
  --size_;
  return *std::exchange(head_, head_->next);
}

void JobQueue::retire(Job& job) noexcept {
  job.destroy(job);
  if (--unretired_ == 0) current_ = nullptr;
}

void JobQueue::runNext(World& world) {
  Job& job = pop();
  try {
    job.run(job, world);
  } catch (...) {
    retire(job);
    throw;
  }
  retire(job);
}

void JobQueue::clear() noexcept {
  while (!empty()) retire(pop());
}

void JobQueue::trim() noexcept {
  if (unretired_ != 0) return;
  for (Block** link = &first_; *link != nullptr;) {
    Block* block = *link;
    if (std::exchange(block->usedLately, false) || (block == first_ && block->capacity == smallestBlock)) {
      link = &block->next;
    } else {
      *link = block->next;
      ::operator delete(block);
    }
  }
  current_ = nullptr;
}

void JobQueue::keepOldest(std::size_t count) noexcept {
  if (count >= size_) return;
  if (count == 0) return clear();
  tail_ = head_;
  for (std::size_t kept = 1; kept < count; ++kept) tail_ = tail_->next;
  size_ = static_cast<std::uint32_t>(count);
  for (Job* job = std::exchange(tail_->next, nullptr); job != nullptr;)
    retire(*std::exchange(job, job->next));
}

void JobQueue::release() noexcept {
  clear();
  if (unretired_ != 0) return;  // called from a closure that lives in these blocks
  while (first_ != nullptr) ::operator delete(std::exchange(first_, first_->next));
  current_ = nullptr;
}

}  // namespace matchwood::ecs_detail
