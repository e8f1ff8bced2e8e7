// ParallelLoop: runs a scene's `parallelEach`, and closes to its threads all that they would race for.
#pragma once

#include <matchwood/ecs/parallel.hpp>

#include <deque>
#include <mutex>

namespace matchwood::ecs_detail {

class ParallelLoop {
 public:
  using Visitor = CallbackRef<void(Batch&, std::size_t, std::size_t)>;

  explicit ParallelLoop(Scene& scene) : scene_{scene} {}

  void run(const QueryState& query, std::size_t rows, std::size_t leastRows, Visitor visit);
  void trim() noexcept;

  // For its threads.
  [[nodiscard]] std::unique_lock<std::mutex> lockQueries() { return std::unique_lock{queriesMutex_}; }
  /// Throws unless a query only reads, and none of what the loop writes.
  static void checkNested(const QueryState& query);

 private:
  class Closure;

  Scene& scene_;
  std::deque<Batch> batches_;
  std::mutex queriesMutex_;
};

}  // namespace matchwood::ecs_detail
