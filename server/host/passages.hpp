// The host's part in moving a match to another server. server/process/ has the calls between the two.
//
//   here:   begin -> freeze -> doubt ---------> gone, or stay
//   there:  arrive -> catchUp ... -> admit, or refuse
//
// Between `doubt` and the other server's answer the match runs nowhere, also after a restart.
#pragma once

#include "host/capacity.hpp"
#include "host/worlds.hpp"

namespace matchwood::hosting {

class Passages {
 public:
  struct Departure {
    std::shared_ptr<Journal> journal;
    std::string summary;
    bool byCheckpoint = false;  ///< Otherwise its whole journal is sent.
  };
  struct Doubt {
    std::string matchId, passageId, url;
    std::shared_ptr<Journal> journal;
    transport::Duration patience;  ///< After which its players have given up.
  };
  /// Keeps the journal of a match that has left for a while, so that a restart still knows where it went.
  struct Stub {
    Instant expires;
    std::shared_ptr<Journal> journal;
    std::string id, code, key;
  };

  Passages(HostContext& context, MatchTable& matches, const Matchmaker& matchmaker, SeatTable& seats,
           HostJournal& journal, Halts& halts, Restorer& restorer, Worlds& worlds, Capacity& capacity);

  /// Whether it has checkpoints or a journal.
  [[nodiscard]] bool canLeave(const MatchSlot& slot) const;
  [[nodiscard]] const std::deque<Stub>& justGone() const { return stubs_; }

  // Leaving. Each needs the match to be in no turn, and the later ones do nothing if it has ended.
  Outcome<Departure> begin(const std::string& matchId);
  /// Answers with its checkpoint, if it goes by one.
  void freeze(const std::string& matchId, Answer<std::shared_future<Image>> answer);
  Outcome<Doubt> doubt(const std::string& matchId, const std::string& passageId, const std::string& url);
  void stay(const std::string& matchId);
  /// Its clients lose their connections, and are sent to that server when they ask again.
  void gone(const std::string& matchId);
  /// Ends a match of which it cannot be known whether the other server runs it.
  void giveUp(const std::string& matchId);
  /// Those that have been restored in doubt, each once; nothing when no more can come.
  std::optional<std::vector<Doubt>> takeDoubts();

  // Arriving.
  Outcome<MatchNumber> arrive(std::shared_ptr<StoredMatch> stored);
  void catchUp(MatchNumber match, Answer<std::monostate> answer) {
    restorer_.catchUp(match, std::move(answer));
  }
  /// Whether it has run all, and this server still wants it.
  [[nodiscard]] bool isPrepared(MatchNumber match) const;
  void admit(MatchNumber match);
  void refuse(MatchNumber match);

  // Each gives a `Moved` error if what is asked for has left.
  [[nodiscard]] std::optional<ApiError> forwardOf(const JoinOptions& options) const;
  [[nodiscard]] std::optional<ApiError> forwardOfKey(const std::string& key) const {
    return lookUp('k' + key);
  }

  /// Each tick.
  void update();

 private:
  struct Forward {
    Instant expires;
    std::vector<std::string> names;
  };

  [[nodiscard]] MatchSlot* leaving(const std::string& matchId) const;
  [[nodiscard]] Doubt doubtOf(const MatchSlot& slot) const;
  void addForward(const MatchSetup& setup, const notes::SummaryT& summary, std::shared_ptr<Journal> journal,
                  std::vector<std::string> names);
  [[nodiscard]] std::optional<ApiError> lookUp(const std::string& name) const;

  HostContext& context_;
  MatchTable& matches_;
  const Matchmaker& matchmaker_;
  SeatTable& seats_;
  HostJournal& journal_;
  Halts& halts_;
  Restorer& restorer_;
  Worlds& worlds_;
  Capacity& capacity_;
  std::map<std::string, bool> leaving_;  // by id: whether it goes by a checkpoint
  std::set<std::string> restoredInDoubt_;
  std::map<std::string, std::pair<std::string, Instant>>
      forwards_;  // by name, each with a letter for its kind
  std::deque<Forward> byAge_;
  std::deque<Stub> stubs_;
};

}  // namespace matchwood::hosting
