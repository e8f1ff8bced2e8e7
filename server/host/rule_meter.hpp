// Counts and times the calls to a match's rules of visibility, while somebody wants that.
#pragma once

#include "matchwood/server/debugging.hpp"
#include "matchwood/transport/bytes.hpp"

namespace matchwood::hosting {

class RuleMeter {
 public:
  struct Use {
    std::uint64_t calls = 0;
    transport::Duration time{};  ///< Noise can take it below zero.
  };

  /// The clock must outlive it.
  explicit RuleMeter(const std::function<transport::Time()>& clock) : clock_(clock) {}

  /// A rule may take less time than reading the clock does. So few calls are timed, each beside no call at
  /// all.
  template <class Ask>
  bool time(RuleId rule, const Ask& ask) {
    Use& use = uses[rule];
    ++use.calls;
    // By chance, since a fixed stride could meet the same entities in every capture.
    random_ = random_ * 1664525 + 1013904223;
    if (random_ > UINT32_MAX / callsPerSample) return ask();
    const transport::Time first = clock_(), second = clock_();
    const bool passes = ask();
    use.time += ((clock_() - second) - (second - first)) * callsPerSample;
    return passes;
  }

  std::map<RuleId, Use> uses;

 private:
  static constexpr std::uint32_t callsPerSample = 16;

  const std::function<transport::Time()>& clock_;
  std::uint32_t random_ = 0;
};

}  // namespace matchwood::hosting
