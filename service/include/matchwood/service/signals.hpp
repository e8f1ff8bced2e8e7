// The signals by which an operator stops a server.
#pragma once

#include <cstdint>

namespace matchwood::serving {

enum class StopRequest : std::uint8_t {
  None,
  Drain,    ///< One SIGTERM.
  Now,      ///< Ctrl-C, a closed terminal, or a second SIGTERM.
  Restart,  ///< SIGUSR2: a server leaves its matches for the next one.
};

/// Catches them while it lives. After `Now`, one more Ctrl-C ends the process as usual.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  [[nodiscard]] StopRequest requested() const;
};

}  // namespace matchwood::serving
