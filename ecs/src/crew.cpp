#include <matchwood/ecs/crew.hpp>

#include <exception>
#include <mutex>

namespace matchwood {

void Crew::forkJoin(std::size_t pieces, Work work) {
  std::mutex mutex;
  std::size_t firstFailed = pieces;
  std::exception_ptr error;
  share(pieces, [&](std::size_t piece, std::size_t thread) noexcept {
    try {
      work(piece, thread);
    } catch (...) {
      const std::lock_guard lock{mutex};
      if (piece > firstFailed) return;
      firstFailed = piece;
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

void Crew::share(std::size_t pieces, Work work) {
  for (std::size_t piece = 0; piece < pieces; ++piece) work(piece, 0);
}

Crew& Crew::alone() {
  static Crew crew;
  return crew;
}

}  // namespace matchwood
