// Which match's code a thread is running, for the report of a crash or a hang. The ticker knows only of
// systems, while game code also runs between ticks and in jobs.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace matchwood::hosting {

/// Stands for the calling thread's place for as long as it lives. Its texts must outlive it.
class Whereabouts {
 public:
  Whereabouts(std::string_view matchId, std::uint64_t matchTick, std::string_view what)
      : match(matchId), tick(matchTick), doing(what), outer_(current()) {
    innermost.store(this, std::memory_order_release);
  }
  ~Whereabouts() { innermost.store(outer_, std::memory_order_release); }
  Whereabouts(const Whereabouts&) = delete;
  Whereabouts& operator=(const Whereabouts&) = delete;

  /// Null outside game code. Safe in a signal handler.
  static const Whereabouts* current() { return innermost.load(std::memory_order_acquire); }

  const std::string_view match;  ///< Empty for code that belongs to no match.
  const std::uint64_t tick;
  const std::string_view doing;  ///< Reported in place of a system, when none is running.

 private:
  static inline constinit thread_local std::atomic<const Whereabouts*> innermost = nullptr;
  const Whereabouts* outer_;
};

}  // namespace matchwood::hosting
