// Turns one scene into snapshots for any number of clients. It does no I/O and reads no clock.
// It follows the scene through the ECS's public hooks: despawns wait for the next capture, and a reset drops
// them and starts a new epoch for every viewer.
#pragma once

#include <functional>
#include <memory>

#include "matchwood/ecs/fwd.hpp"
#include "matchwood/replication/viewer.hpp"

namespace matchwood {

class GameTypes;

struct ReplicationStats {
  std::uint64_t pagesSent = 0;
  std::uint64_t pagesEncoded = 0;  ///< The rest reused bytes that were encoded for another client.
  std::uint64_t pageBytes = 0;
};

/// Ids by which clients know entities, for a replicator that takes the place of the one that gave them.
struct GivenIds {
  struct Entry {
    std::uint64_t entity;  ///< `Entity::id()`.
    NetId id;
  };
  std::vector<Entry> entries;
  std::uint32_t nextSerial = 0, nextInOrder = 0;  ///< From which no id has been used.
};

class Replicator {
 public:
  /// The world and the types must outlive it; the world may be disposed first.
  Replicator(World& world, const GameTypes& types);
  ~Replicator();
  Replicator(const Replicator&) = delete;
  Replicator& operator=(const Replicator&) = delete;

  /// Limits by distance the entities that have a `Position`: a replicated component with the fields x, y and
  /// perhaps z, or with a vector field.
  template <class Position>
  void setInterest(const Interest& interest) {
    setInterest(typeid(Position), interest);
  }
  void setInterest(const std::type_info& position, const Interest& interest);
  /// Adds a rule, which is asked at each capture, for each viewer and each entity that it would otherwise
  /// see.
  void addRule(std::function<bool(const Viewer&, Entity)> rule, RuleId id = RuleId::None);
  /// As `addRule`, but asked once for a whole team, whose members then share encoded bytes. A team always
  /// passes it for its own entities.
  void addTeamRule(std::function<bool(TeamId, Entity)> rule, RuleId id = RuleId::None);
  void removeRule(RuleId id);
  /// Called for each value that had to be changed to fit its field.
  void onRepair(std::function<void(const FieldInfo&, Repair)> handler);

  Viewer& addViewer(const ViewerOptions& options);
  void removeViewer(Viewer& viewer);

  /// Quantizes the world, calls `between` if there is one, and works out every view. `tick` must be higher
  /// than the last one.
  void capture(std::uint64_t tick, const std::function<void()>& between = {});
  /// Has the next capture note what an `Outlook` of that viewer needs.
  void explainNext(const Viewer& viewer);
  /// Lets a large capture use these threads, which must outlive the replicator. Rules, and the handler of
  /// repairs, still run on the caller's.
  void shareWork(Crew& crew);
  /// Whether the last capture had so many viewers that several threads may write their snapshots at once.
  [[nodiscard]] bool isLarge() const;

  /// An entity's id. A capture gives them out; asking before that gives the entity a masked one. A despawned
  /// one keeps its id until the next capture, and has none from then on.
  [[nodiscard]] NetId netId(Entity entity);
  /// The same, but none for an entity that has yet to be given one.
  [[nodiscard]] NetId givenId(Entity entity) const;
  /// The entity with that id, or a null handle once it is gone.
  [[nodiscard]] Entity entity(NetId id) const;

  /// Writes an `EntitySerial` for each reference in a message, which must be sent before the capture after
  /// the next. An entity that it names is kept for `Viewer::appendCopy`, even if it dies. With
  /// `alsoAfterDeath`, from now on that includes one that is named only after it has died, and that no
  /// capture had.
  [[nodiscard]] EntityRefs& messageRefs(bool alsoAfterDeath);

  /// In place of a capture, after steps whose messages go nowhere: drops what was kept for them.
  void forgetNamed();

  /// Gives the ids since the last call. The first call gives them all, as does one with `all`.
  void takeIds(GivenIds& given, bool all = false);
  /// Before the first capture. Entities that are gone are passed over, and the last entry for one counts.
  void restoreIds(const GivenIds& given);

  /// How often the scene has been reset. Until it rises, a replica can be reconciled with a new viewer.
  [[nodiscard]] std::uint64_t resets() const;

  [[nodiscard]] ReplicationStats stats() const;
  /// The bytes sent so far for each component of the schema, without page headers.
  [[nodiscard]] std::vector<std::uint64_t> bytesByComponent() const;

 private:
  friend class MemoryList;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood
