// What the process says as it dies: the match, tick, system and stack, written straight to standard error.
#pragma once

namespace matchwood::serving {

/// While it lives, a fatal signal or an uncaught exception is reported, and then ends the process as it would
/// have.
class CrashReporter {
 public:
  /// Construct it on the tick's thread.
  explicit CrashReporter(bool json);
  ~CrashReporter();
  CrashReporter(const CrashReporter&) = delete;
  CrashReporter& operator=(const CrashReporter&) = delete;
};

/// Gives the calling thread a spare stack, on which even a stack overflow can be reported. Cheap to repeat.
void guardThisThread();

/// Reports every thread that is inside a match, or else the tick's, and aborts.
[[noreturn]] void reportHang();

}  // namespace matchwood::serving
