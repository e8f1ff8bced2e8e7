// A scene, its replicator and some replicas, joined by seeded links. An ack is sent once, and can be lost.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <matchwood/ecs/world.hpp>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replica.hpp>
#include <matchwood/replication/replicator.hpp>
#include <random>

#include "support/every_type.hpp"

namespace replication_test {

using namespace matchwood;

struct Spot {
  float x = 0, y = 0;
  bool operator==(const Spot&) const = default;
};
/// Tells entities apart without the help of their ids.
struct Serial {
  std::uint32_t number = 0;
  bool operator==(const Serial&) const = default;
};
struct Name {
  std::string text;
  bool operator==(const Name&) const = default;
};
struct Purse {  // for the owner
  int coins = 0;
  bool operator==(const Purse&) const = default;
};
struct Orders {  // for the team
  std::vector<std::uint32_t> steps;
  bool operator==(const Orders&) const = default;
};
struct Burning {
  bool operator==(const Burning&) const = default;
};
struct Target {
  Entity entity;
};
struct SeenTarget {
  NetId entity = NetId::None;
};
using every_type::Hoard;
struct Stash : Hoard {};  // for chosen viewers
struct Score {
  int points = 0;
};

struct Packet {
  EnvelopeHeader header;
  std::vector<std::uint8_t> pages;
  std::uint64_t sequence = 0;
};

struct Link {
  double loss = 0;
  double duplication = 0;
  int delay = 0;      ///< In snapshots, each way.
  int jitter = 0;     ///< Up to this many more.
  bool held = false;  ///< Packets only pile up in `Peer::sent`, for the test to deliver.
};

struct Peer {
  Viewer* viewer = nullptr;
  Replica replica;
  Link link;
  LinkReport report;
  bool acksAnything = false;  ///< Breaks the rule that only what was stored is acknowledged.

  std::vector<Packet> sent;  ///< Those of the last step.
  std::size_t pageBytes = 0;
  std::vector<std::pair<NetId, DespawnReason>> despawns;
  int spawns = 0;

  std::uint64_t sequence = 0;
  std::multimap<std::uint64_t, Packet> down;
  std::multimap<std::uint64_t, std::uint64_t> up;

  /// Applies a packet now, and acknowledges it at once if it was stored.
  ApplyResult deliver(const Packet& packet);
  [[nodiscard]] std::size_t count() const { return replica.entities().size(); }
};

/// Declares the components above.
GameTypes usualTypes();
void declareUsual(Replica& replica);
/// Those, and a hoard and a stash.
GameTypes typesWithHoards();
void declareWithHoards(Replica& replica);

struct Rig {
  explicit Rig(GameTypes declared = usualTypes(), void (*declareTypes)(Replica&) = declareUsual);

  Peer& join(ViewerOptions options = {}, Link link = {});
  /// Captures, sends and delivers. Snapshots are two ticks apart.
  void step(int count = 1);
  /// Unloads and mounts the scene again.
  void reset();
  /// What `peer` shows of an entity, or null.
  const ReplicaEntity* shown(const Peer& peer, Entity entity) {
    return peer.replica.find(replicator.netId(entity));
  }

  /// As a message does.
  EntitySerial name(Entity entity) {
    return static_cast<EntitySerial>(replicator.messageRefs(true).idOf(&entity));
  }

  GameTypes types;
  void (*declare)(Replica&);
  World root;
  std::shared_ptr<World> scene = root.createScene("match");
  World& world = *scene;
  Replicator replicator{world, types};
  std::deque<Peer> peers;
  std::mt19937 random{1};
  std::uint64_t tick = 0;
  std::function<void(Peer&)> afterEachPacket;

 private:
  void send(Peer& peer);
  void receive(Peer& peer);
  bool chance(double probability) { return random() < probability * std::mt19937::max(); }
  std::uint64_t arrival(const Link& link) { return tick + 2 * (link.delay + random() % (link.jitter + 1)); }
};

inline constexpr PlayerId ann{1}, bob{2}, cat{3};
inline constexpr TeamId red{1}, blue{2};

}  // namespace replication_test
