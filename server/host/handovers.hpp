// Which saves a user has under way. A handover lasts from the moment that a seat is taken from a match until
// that match has run its leave hooks, and has finished every job up to the last that they started.
//
// A join waits for the handovers that its user had when it was noted, and a match's jobs follow the order of
// its events. So every wait is for something that happened earlier, and none can form a circle.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "matchwood/protocol/ids.hpp"
#include "matchwood/transport/bytes.hpp"

namespace matchwood::hosting {

struct Handover {
  std::string userId, matchId;
  transport::Duration overdueAt;
  bool finished = false;
  std::vector<std::string> waitingMatches;
  PlayerId player = PlayerId::None;
};

class Handovers {
 public:
  using List = std::vector<std::shared_ptr<Handover>>;
  /// One player's time in one match, by that match's id.
  using Stay = std::pair<std::string, PlayerId>;

  // When the host notes the event.

  void noteJoin(const Stay& stay, const std::string& userId);
  void noteLeave(const Stay& stay, const std::string& userId, transport::Duration overdueAt);

  /// For a join that another process noted: the match's own jobs are in order anyway.
  void noteEarlierJoin(const Stay& stay, const std::string& userId);
  /// Those whose handover from that match is unfinished.
  [[nodiscard]] std::map<PlayerId, std::string> saversOf(const std::string& matchId) const;

  // When the match has applied it.

  /// What the join has to wait for.
  List takeAwaited(const Stay& stay);
  /// Null if the leave has not been noted, as when the match runs its leave hooks to close.
  std::shared_ptr<Handover> takeOpen(const Stay& stay);
  /// Forgets a match that is gone, and gives the handovers that it has yet to take.
  std::map<PlayerId, std::shared_ptr<Handover>> takeAllOpen(const std::string& matchId);

  void finish(Handover& handover);

 private:
  std::map<std::string, List> byUser_;  // the unfinished
  std::map<Stay, std::shared_ptr<Handover>> open_;
  std::map<Stay, List> awaited_;
  std::map<Stay, std::string> savers_;  // the users of the unfinished
};

}  // namespace matchwood::hosting
