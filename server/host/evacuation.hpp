// Which matches a draining server of a fleet hands over, and when it stops waiting for that.
//
// A match that can move hears nothing of the drain. It is told once it has proved unable to, or when no
// server has taken a match for too long. In the second case it still moves if room turns up.
#pragma once

#include "host/passages.hpp"

namespace matchwood::hosting {

class Evacuation {
 public:
  /// What a gateway cannot find by this server's tag: matches that came from others, and those that have just
  /// left.
  struct Guests {
    std::vector<std::string> ids, codes, keys;
  };

  Evacuation(HostContext& context, MatchTable& matches, const Passages& passages, const Restorer& restorer,
             const Worlds& worlds)
      : context_(context), matches_(matches), passages_(passages), restorer_(restorer), worlds_(worlds) {}

  /// As a gateway last said. If none are expected, a drain is as outside a fleet.
  void expectOffers(bool expected) { expectsOffers_ = expected; }
  /// When a drain has begun or got a new deadline, before the matches hear of it.
  void noteDrain(bool isFirst);
  /// Each tick.
  void update();
  /// Whether the server must not stop yet, though it may have no match left.
  [[nodiscard]] bool isUnderWay() const;

  /// How many matches `take` would give now.
  [[nodiscard]] std::size_t waiting() const;
  /// The id of the match to move next, or nothing. `conclude` must follow.
  std::optional<std::string> take();
  /// `failure` has a `retryAfter` if the other server was at fault.
  void conclude(const std::string& matchId, const std::optional<ApiError>& failure);

  [[nodiscard]] Guests guests() const;

 private:
  struct Candidate {
    bool isWorld = false;
    int tries = 0, refusals = 0;
    Instant nextTry;  ///< Never, during one.
  };

  [[nodiscard]] bool isHere(const std::string& matchId) const;
  void tell(const std::string& matchId);

  HostContext& context_;
  MatchTable& matches_;
  const Passages& passages_;
  const Restorer& restorer_;
  const Worlds& worlds_;
  bool expectsOffers_ = false;
  std::map<std::string, Candidate> candidates_;
  Instant lastProgress_, halfTime_ = Instant::max(), forwardsUntil_, nextUpdate_;
};

}  // namespace matchwood::hosting
