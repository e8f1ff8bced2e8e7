// What the process says as it dies: the match, tick, system and stack, written straight to standard error.
#pragma once

#include <sys/types.h>

namespace matchwood::serving {

/// While it lives, a fatal signal or an uncaught exception is reported, and then ends the process as it would
/// have.
class CrashReporter {
 public:
  explicit CrashReporter(bool json);
  ~CrashReporter();
  CrashReporter(const CrashReporter&) = delete;
  CrashReporter& operator=(const CrashReporter&) = delete;
};

/// Gives the calling thread a spare stack, on which even a stack overflow can be reported. Cheap to repeat.
void guardThisThread();

/// Has a thread that hangs report where it is.
void reportStackOf(pid_t thread);
/// The same, and then aborts.
[[noreturn]] void reportHang(pid_t thread);

}  // namespace matchwood::serving
