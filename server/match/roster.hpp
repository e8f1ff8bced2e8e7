// A simulation's players and spectators, with the input that each has in this tick.
#pragma once

#include "match/steered_list.hpp"
#include "matchwood/server/declared.hpp"
#include "matchwood/server/tick_record.hpp"

namespace matchwood::hosting {

/// The part of a participant that a checkpoint copies as it is.
struct PlayerFacts {
  PlayerId playerId = PlayerId::None;
  TeamId teamId = TeamId::None;
  bool isConnected = true;
  bool freshInput = false;
  std::uint64_t inputTick = 0;  ///< When `inputValue` was last set; 0 while it is the default.
  std::uint64_t viewTime = 0;
  std::size_t budget = 0;
  std::size_t queued = 0;
  Entity focus;
  double failures = 0;  ///< Of its messages' handlers, less those that are forgiven.
  std::uint64_t lastFailure = 0;
  PlayerInfo about;
};

/// The part that points elsewhere. It lies first, among what each tick reads.
struct PlayerPointers {
  Simulation* simulation;
  std::shared_ptr<void> inputValue;  ///< Null for a spectator, and in a game without input.
};

/// What stands behind a `Player`.
struct Participant : Player, PlayerPointers, PlayerFacts {
  Participant(Simulation& owner, PlayerId player, PlayerInfo given)
      : PlayerPointers{&owner}, PlayerFacts{.playerId = player, .about = std::move(given)} {}

  SteeredList steered;
};

class Roster final : InputSource {
 public:
  Participant& add(std::unique_ptr<Participant> participant);
  /// Takes one out of `players` or `spectators`. It can be found until it is erased.
  void unlist(Participant& participant);
  void erase(PlayerId player);

  [[nodiscard]] Participant* find(PlayerId player) const;
  /// Each in order of id.
  [[nodiscard]] std::span<Player* const> players() const { return players_; }
  [[nodiscard]] std::span<Player* const> spectators() const { return spectators_; }

  /// Gives each player its input of the record, or else the default, and writes it to what the player steers.
  void applyInputs(const InputType& type, const TickRecord& record, const EntityRefs& refs, World& world);

 private:
  friend class Prefetcher;

  [[nodiscard]] const void* inputOf(PlayerId player) const override;

  struct Entry {
    PlayerId id;
    std::unique_ptr<Participant> participant;
  };
  std::vector<Entry> entries_;  // in order of id
  std::vector<Player*> players_, spectators_;
};

}  // namespace matchwood::hosting
