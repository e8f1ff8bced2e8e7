// A first-in, first-out queue of closures, for commands and events. It keeps its memory, so a warm one
// allocates nothing, and a closure never moves once queued.
#pragma once

#include <matchwood/ecs/component.hpp>
#include <matchwood/ecs/fwd.hpp>

namespace matchwood::ecs_detail {

class JobQueue {
 public:
  JobQueue() = default;
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  ~JobQueue() { release(); }

  template <class F>
  void push(F function) {
    struct Closure : Job {
      F body;
    };
    const Job job{[](Job& self, World& world) { static_cast<Closure&>(self).body(world); },
                  [](Job& self) noexcept { static_cast<Closure&>(self).~Closure(); }};
    link(*::new (allocate(sizeof(Closure), alignof(Closure))) Closure{job, std::move(function)});
  }

  [[nodiscard]] bool empty() const { return head_ == nullptr; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Runs and destroys the oldest closure, which may queue more.
  void runNext(World& world);
  /// Destroys every closure without running it.
  void clear() noexcept;
  /// The same for all but the oldest `count`.
  void keepOldest(std::size_t count) noexcept;
  /// Gives back the memory that has not been used since the last call.
  void trim() noexcept;
  /// Clears, and gives the memory back.
  void release() noexcept;

 private:
  struct Job {
    void (*run)(Job&, World&);
    void (*destroy)(Job&) noexcept;
    Job* next = nullptr;
  };
  struct Block;

  void* allocate(std::size_t size, std::size_t alignment);
  void link(Job& job) noexcept;
  Job& pop() noexcept;
  void retire(Job& job) noexcept;

  Job* head_ = nullptr;
  Job* tail_ = nullptr;
  Block* first_ = nullptr;
  Block* current_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t unretired_ = 0;  // queued or running: the blocks are reused once this is 0
};

}  // namespace matchwood::ecs_detail
