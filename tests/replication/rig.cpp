#include "replication/rig.hpp"

namespace replication_test {
namespace {

const Fields<Spot> spotFields{field("x", &Spot::x).range(-1000, 1000).step(0.01),
                              field("y", &Spot::y).range(-1000, 1000).step(0.01)};
const Fields<Serial> serialFields{field("number", &Serial::number)};
const Fields<Name> nameFields{field("text", &Name::text).maxBytes(200)};
const Fields<Purse> purseFields{field("coins", &Purse::coins).range(0, 1000)};
const Fields<Orders> ordersFields{field("steps", &Orders::steps).maxItems(150)};
const Fields<Score> scoreFields{field("points", &Score::points)};

}  // namespace

GameTypes usualTypes() {
  GameTypes types;
  types.replicate<Spot>("spot", spotFields);
  types.replicate<Serial>("serial", serialFields);
  types.replicate<Name>("name", nameFields);
  types.replicate<Purse>("purse", purseFields, Audience::Owner);
  types.replicate<Orders>("orders", ordersFields, Audience::Team);
  types.replicate<Burning>("burning");
  types.replicate<Target>("target", {field("entity", &Target::entity)});
  types.replicateState<Score>("score", scoreFields);
  types.predict<Spot>();
  return types;
}

void declareUsual(Replica& replica) {
  replica.replicate<Spot>("spot", spotFields);
  replica.replicate<Serial>("serial", serialFields);
  replica.replicate<Name>("name", nameFields);
  replica.replicate<Purse>("purse", purseFields);
  replica.replicate<Orders>("orders", ordersFields);
  replica.replicate<Burning>("burning");
  replica.replicate<SeenTarget>("target", {field("entity", &SeenTarget::entity)});
  replica.replicate<Score>("score", scoreFields);
}

Fields<Stash> stashFields() {
  Fields<Stash> fields;
  for (const FieldOf<Hoard>& each : every_type::hoardFields()) fields.push_back({each.member});
  return fields;
}

GameTypes typesWithHoards() {
  GameTypes types = usualTypes();
  types.replicate<Hoard>("hoard", every_type::hoardFields());
  types.replicate<Stash>("stash", stashFields(), Audience::Chosen);
  return types;
}

void declareWithHoards(Replica& replica) {
  declareUsual(replica);
  replica.replicate<Hoard>("hoard", every_type::hoardFields());
  replica.replicate<Stash>("stash", stashFields());
}

ApplyResult Peer::deliver(const Packet& packet) {
  const ApplyResult result = replica.apply(packet.header, packet.pages);
  if (result == ApplyResult::Stored) viewer->acknowledge(packet.sequence);
  return result;
}

Rig::Rig(GameTypes declared, void (*declareTypes)(Replica&))
    : types(std::move(declared)), declare(declareTypes) {
  root.mount().check();
  world.mount().check();
}

Peer& Rig::join(ViewerOptions options, Link link) {
  Peer& peer = peers.emplace_back();
  peer.viewer = &replicator.addViewer(options);
  peer.link = link;
  if (declare) declare(peer.replica);
  std::string error;
  const auto schema = decodeSchema(encodeSchema({.game = "test", .components = types.components()}), error);
  EXPECT_EQ(error, "");
  EXPECT_EQ(peer.replica.setSchema(std::make_shared<Schema>(schema.value())), std::nullopt);
  peer.replica.onSpawn([&peer](const ReplicaEntity&) { ++peer.spawns; });
  peer.replica.onDespawn([&peer](const ReplicaEntity& entity, DespawnReason reason) {
    peer.despawns.emplace_back(entity.id(), reason);
  });
  return peer;
}

void Rig::send(Peer& peer) {
  peer.sent.clear();
  peer.viewer->prepare(peer.report);
  while (peer.viewer->hasSnapshot()) {
    const Snapshot snapshot = peer.viewer->writeSnapshot(++peer.sequence);
    ASSERT_LE(snapshot.pages.size(), maxPageBytes);
    peer.pageBytes += snapshot.pages.size();
    const EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(peer.viewer->epoch()),
                                .tick = static_cast<std::uint32_t>(tick),
                                .flags = snapshot.flags};
    const Packet& packet =
        peer.sent.emplace_back(Packet{header, {snapshot.pages.begin(), snapshot.pages.end()}, peer.sequence});
    if (peer.link.held || chance(peer.link.loss)) continue;
    peer.down.emplace(arrival(peer.link), packet);
    if (chance(peer.link.duplication)) peer.down.emplace(arrival(peer.link), packet);
  }
}

void Rig::receive(Peer& peer) {
  while (!peer.down.empty() && peer.down.begin()->first <= tick) {
    const Packet packet = std::move(peer.down.extract(peer.down.begin()).mapped());
    const bool skipped = peer.acksAnything && chance(0.2);
    const bool stored = !skipped && peer.replica.apply(packet.header, packet.pages) == ApplyResult::Stored;
    if ((stored || peer.acksAnything) && !chance(peer.link.loss))
      peer.up.emplace(arrival(peer.link), packet.sequence);
    if (afterEachPacket) afterEachPacket(peer);
  }
  while (!peer.up.empty() && peer.up.begin()->first <= tick) {
    peer.viewer->acknowledge(peer.up.extract(peer.up.begin()).mapped());
  }
}

void Rig::step(int count) {
  for (int done = 0; done < count; ++done) {
    replicator.capture(tick += 2);
    for (Peer& peer : peers) {
      send(peer);
      receive(peer);
    }
  }
}

void Rig::reset() {
  world.unmount().check();
  world.mount().check();
}

}  // namespace replication_test
