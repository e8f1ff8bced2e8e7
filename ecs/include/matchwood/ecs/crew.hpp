// Crew: whoever supplies threads, as work that can be split sees it.
#pragma once

#include <matchwood/ecs/callback.hpp>

#include <cstddef>

namespace matchwood {

/// By itself it has only the calling thread. Several threads may use one at once.
class Crew {
 public:
  /// `thread` tells apart the threads of one call. It is below their number, and 0 for a caller from outside.
  using Work = CallbackRef<void(std::size_t piece, std::size_t thread)>;

  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  /// Calls `work` once for each piece, on this thread and on any that are idle, so it waits for no other
  /// work. Every piece runs, and then the exception of the first that threw comes out. A piece may fork too.
  void forkJoin(std::size_t pieces, Work work);

  /// One that has no threads.
  static Crew& alone();

 protected:
  /// The same, for work that does not throw.
  virtual void share(std::size_t pieces, Work work);
};

}  // namespace matchwood
