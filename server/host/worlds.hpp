// Persistent worlds. One that is empty takes a checkpoint and is unloaded, and a request that names it, or a
// search that finds no other match, wakes it.
#pragma once

#include "host/restorer.hpp"

namespace matchwood::hosting {

class Worlds {
 public:
  Worlds(HostContext& context, MatchTable& matches, SeatTable& seats, HostJournal& journal, Halts& halts,
         Restorer& restorer);

  /// In place of a close. Whoever is still there is told `notice`.
  void putToSleep(MatchSlot& slot, const control::Ended& notice);
  /// As a world is unloaded after a close. Unless the game or an operator wanted that, it falls back to its
  /// last checkpoint.
  void noteClose(const MatchSlot& slot);
  /// Each tick.
  void update();

  // Each gives the id of a sleeping world, or null.
  [[nodiscard]] const std::string* named(const JoinOptions& options) const;
  [[nodiscard]] const std::string* withKey(const std::string& key) const;
  /// A public one of that type and options.
  [[nodiscard]] const std::string* found(const JoinOptions& options) const;

  [[nodiscard]] const MatchSetup& setupOf(const std::string& id) const {
    return sleepers_.at(id).world.setup;
  }
  /// Gives its slot, which is held until it has been restored.
  Outcome<MatchSlot*> wake(std::string id);
  [[nodiscard]] std::size_t sleeping() const { return sleepers_.size(); }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::vector<const MatchSetup*> setups() const;

 private:
  struct Sleeper {
    JournalStore::Sleeper world;
    bool broken = false;  // it failed as soon as it woke, and would again
  };

  void add(const MatchSlot& slot, bool broken);
  void add(JournalStore::Sleeper world, bool broken);
  void stayAwake(MatchSlot& slot);
  /// Under which it is found, each with a letter for its kind.
  static std::vector<std::string> namesOf(const JournalStore::Sleeper& world);
  [[nodiscard]] const std::string* lookUp(const std::string& name) const;

  HostContext& context_;
  MatchTable& matches_;
  SeatTable& seats_;
  HostJournal& journal_;
  Halts& halts_;
  Restorer& restorer_;
  std::map<std::string, Sleeper> sleepers_;
  std::set<std::pair<std::string, std::string>> byName_;  // with the id
  std::map<MatchNumber, std::shared_future<Image>> beingWritten_;
};

}  // namespace matchwood::hosting
