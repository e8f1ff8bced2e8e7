// The client's half of a duel, with nothing to draw on: it predicts its own fighter and interpolates the
// rest.
#pragma once

#include <map>

#include <matchwood/client/interpolation.hpp>
#include <matchwood/client/prediction.hpp>

#include "arena/duel.hpp"

namespace arena::duel {

/// Make it before joining, and keep it in place.
struct Duellist {
  explicit Duellist(mw::Client& connection)
      : client(declared(connection)),
        view(client, {.teleports = {"motion.life"}}),
        own(client,
            [this](Body& body, Motion& motion, const Controls& controls, mw::PredictionStep& tick) {
              const Actions actions = step(body, motion, controls, tick.delta);
              if (actions.fired && !tick.replaying) ++muzzleFlashes;
              if (actions.launched && tick.spawn(motion.bolts)) standIns[motion.bolts] = {body, controls.aim};
            },
            {.teleports = {"motion.life"}, .spawnKey = "bolt.serial"}) {
    own.onSpawnSettled([this](std::int64_t serial, mw::NetId /*bolt*/) { standIns.erase(serial); });
  }
  Duellist(const Duellist&) = delete;
  Duellist& operator=(const Duellist&) = delete;

  /// Where the other fighter is on screen.
  [[nodiscard]] std::optional<Body> rival() const {
    std::optional<Body> found;
    view.each<Body>([&](const mw::InterpolatedEntity& entity, const Body& body) {
      if (entity.id() != own.entity()) found = body;
    });
    return found;
  }

  static mw::Client& declared(mw::Client& client) {
    declareComponents(client.replica());
    client.replica().replicate<Round>("round", roundFields());
    client.message<Beam>("beam", beamFields());
    declareInput(client);
    return client;
  }

  struct Launch {
    Body from;
    float aim = 0;
  };

  mw::Client& client;
  mw::Interpolation view;
  mw::Prediction<Controls, Body, Motion> own;
  std::map<std::int64_t, Launch> standIns;  ///< Bolts that the server has yet to confirm.
  int muzzleFlashes = 0;
};

}  // namespace arena::duel
