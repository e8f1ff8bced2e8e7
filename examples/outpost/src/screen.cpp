#include "outpost/screen.hpp"

#include "outpost/motion.hpp"

namespace outpost {
namespace {

mw::Client& declared(mw::Client& client) {
  mw::Replica& replica = client.replica();
  replica.replicate<Body>("body", bodyFields);
  replica.replicate<Walker>("walker", walkerFields);
  replica.replicate<Truck>("truck", truckFields);
  replica.replicate<Ferry>("ferry");
  replica.replicate<Crate>("crate");
  replica.replicate<Terrain>("terrain", terrainFields);
  replica.replicate<Survivor>("survivor", survivorFields);
  replica.replicate<Health>("health", healthFields);
  replica.replicate<Enemy>("enemy");
  replica.replicate<Backpack>("backpack", backpackFields);
  replica.replicate<Chest>("chest", chestFields);
  replica.replicate<Contents>("contents", contentsFields);
  replica.replicate<Sign>("sign", signFields);
  replica.replicate<Plan>("plan", planFields);
  client.input<Controls>(controlFields);
  client.request<Board, Done>("board", boardFields, {});
  client.request<Shape, Done>("shape", shapeFields, {});
  client.request<Heal, Done>("heal", {}, {});
  client.request<Open, Done>("open", openFields, {});
  client.request<Shift, Done>("shift", shiftFields, {});
  client.request<Write, Done>("write", writeFields, {});
  client.request<Propose, Done>("propose", proposeFields, {});
  return client;
}

}  // namespace

Screen::Screen(mw::Client& connection)
    : client(declared(connection)),
      view(client, {.teleports = {"walker.life"}}),
      prediction(view, step,
                 [this](const mw::ReplicaEntity& entity, bool own) { return predicts(entity, own); },
                 {.teleports = {"walker.life"}}) {
  // Only its owner is sent a backpack.
  client.replica().onSpawn([this](const mw::ReplicaEntity& entity) {
    if (entity.has<Backpack>()) self_ = entity.id();
  });
}

// A passenger does not predict the truck, whose driver's next move it cannot know.
bool Screen::predicts(const mw::ReplicaEntity& entity, bool own) const {
  if (own || entity.has<Ferry>()) return true;
  if (entity.has<Crate>()) return distanceTo(entity) < 6;
  if (!entity.has<Walker>() || entity.get<Walker>().seat != 0 || distanceTo(entity) > 9) return false;
  const mw::ReplicaEntity* crate = nearest<Crate>();
  return crate && distanceTo(*crate) < 6 && distance(crate->get<Body>().at, entity.get<Body>().at) < 3;
}

float Screen::distanceTo(const mw::ReplicaEntity& entity) const {
  const mw::ReplicaEntity* own = self();
  return own && entity.has<Body>() ? distance(own->get<Body>().at, entity.get<Body>().at) : INFINITY;
}

}  // namespace outpost
