// Whether the servers that the autoscaler starts in place of an old build's have started.
//
// Most of a fleet's spare room can be on its busy servers. When Agones labels those, that room leaves the
// autoscaler's sum at once, and comes back only a pod's start later.
#pragma once

#include <algorithm>
#include <map>
#include <matchwood/transport/bytes.hpp>
#include <set>
#include <string>

namespace matchwood::serving::gateway {

class Replacements {
 public:
  /// A pod that never starts must not keep an old build running for ever.
  static constexpr std::chrono::minutes patience{10};

  /// Within `scalingTime` of a label, the autoscaler has asked for every replacement.
  explicit Replacements(transport::Duration scalingTime) : scalingTime_{scalingTime} {}

  /// Takes a GameServer's `status.state`.
  void see(const std::string& name, const std::string& state, transport::Time now) {
    static const std::set<std::string> past{"Ready",    "Allocated", "Reserved",
                                            "Shutdown", "Unhealthy", "Error"};
    if (past.contains(state)) return forget(name);
    starting_.try_emplace(name, now);
  }
  void forget(const std::string& name) { starting_.erase(name); }
  void forgetAllBut(const std::set<std::string>& names) {
    std::erase_if(starting_, [&](const auto& entry) { return !names.contains(entry.first); });
  }

  /// For a server that was labelled then. Later pods do not count, since a growing fleet always has some.
  [[nodiscard]] bool haveStarted(transport::Time labelled, transport::Time now) const {
    const transport::Time asked = labelled + scalingTime_;
    if (now < asked) return false;
    return now >= asked + patience ||
           std::ranges::none_of(starting_, [&](const auto& entry) { return entry.second <= asked; });
  }

 private:
  transport::Duration scalingTime_;
  std::map<std::string, transport::Time> starting_;  // with when each was first seen
};

}  // namespace matchwood::serving::gateway
