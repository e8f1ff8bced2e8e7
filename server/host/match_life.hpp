// What the host does for a match between its turns: grants its requests, ends it when its time has come, and
// closes it.
#pragma once

#include "host/moves.hpp"

namespace matchwood::hosting {

class Worlds;

class MatchLife {
 public:
  MatchLife(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, SeatTable& seats, Moves& moves,
            Jobs& jobs, HostJournal& journal, Worlds& worlds)
      : context_(context),
        matches_(matches),
        matchmaker_(matchmaker),
        seats_(seats),
        moves_(moves),
        jobs_(jobs),
        journal_(journal),
        worlds_(worlds) {}

  /// For a match that rests.
  void review(MatchSlot& slot);
  /// Closes a match, or puts a persistent world to sleep.
  void retire(MatchSlot& slot, const control::Ended& notice);
  /// For one that has a verdict and waits for nothing: posts the next step of its close.
  void postClose(const MatchSlot& slot);
  /// Each tick: tends the matches whose turn is late, and ends those whose turn has hung.
  void watchTurns();
  /// For a match that is not ticking, so that its clients wait for it.
  void keepAlive(const MatchSlot& slot);
  /// Each tick: counts that time against jobs, and gives matches what has come of theirs.
  void takeJobResults();

  /// Answers with what the match's handler returned, after its next tick.
  void command(MatchSlot& slot, std::string name, std::string argument, Answer<std::string> answer);

 private:
  /// What a match has under way with the host.
  struct Dealings {
    std::map<std::uint64_t, Answer<std::string>> commands;
    std::uint64_t jobsRefused = 0;
  };

  void endIfDone(MatchSlot& slot);
  void runCloseHooks(MatchSlot& slot);
  void unload(MatchSlot& slot);
  void abandon(MatchSlot& slot);
  /// Counts and logs its end, and fails the commands that wait for it.
  void reportEnd(const MatchSlot& slot);
  void failCommands(const MatchSlot& slot);

  void grantAll(MatchSlot& slot, std::vector<HostRequest> requests);
  void tell(const std::string& matchId, record::Command command);
  void grant(MatchSlot& slot, request::Kick& kick);
  void grant(MatchSlot& slot, request::Move& move) { moves_.start(slot, std::move(move)); }
  void grant(MatchSlot& slot, request::Tell& told);
  void grant(MatchSlot& slot, request::Job& job);
  void grant(MatchSlot& slot, request::Arrived& arrived);
  void grant(MatchSlot& slot, request::Departed& departed);
  void grant(MatchSlot& slot, request::Answer& answer);
  void grant(MatchSlot& slot, request::Lock& lock);
  void grant(MatchSlot& slot, request::Close& close);

  HostContext& context_;
  MatchTable& matches_;
  Matchmaker& matchmaker_;
  SeatTable& seats_;
  Moves& moves_;
  Jobs& jobs_;
  HostJournal& journal_;
  Worlds& worlds_;
  std::map<MatchNumber, Dealings> dealings_;
  std::uint64_t commandsNumbered_ = 0;
};

}  // namespace matchwood::hosting
