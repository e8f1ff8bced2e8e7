// The server's side of the harbour.
#pragma once

#include "matchwood/server/lag_compensation.hpp"
#include "matchwood/server/match_stage.hpp"
#include "netcode/harbour.hpp"

namespace harbour {

inline const mw::Fields<Body> bodyFields{mw::field("at", &Body::at).range(-1000, 1000).step(0.01),
                                         mw::field("yaw", &Body::yaw).angle()};
inline const mw::Fields<Walker> walkerFields{mw::field("seated", &Walker::seated)};
inline const mw::Fields<Truck> truckFields{mw::field("speed", &Truck::speed).range(-20, 20).step(0.01)};
inline const mw::Fields<Controls> moveFields{mw::field("dx", &Controls::dx).range(-1, 1).step(0.125),
                                             mw::field("dz", &Controls::dz).range(-1, 1).step(0.125)};
inline const mw::Fields<Controls> controlFields{moveFields[0], moveFields[1],
                                                mw::field("secret", &Controls::secret)};
inline constexpr mw::Vec3 shore{-300, 0, 0}, seat{1, 1, -2};

inline mw::Game harbourGame(bool shares) {
  mw::Game game{"harbour"};
  game.replicate<Body>("body", bodyFields);
  game.replicate<Walker>("walker", walkerFields);
  game.replicate<Truck>("truck", truckFields);
  game.replicate<Ferry>("ferry");
  game.replicate<Crate>("crate");
  game.input<Controls>(controlFields);
  game.predict<Body>();
  game.predict<Truck>();
  mw::declareStage<Body>(game);
  if (shares) mw::shareInput<Controls>(game, moveFields);
  game.match("harbour", {.checkpoints = true}, [](mw::Match& match) {
    mw::runStage(match, step);
    mw::compensateLag<Body>(match);
    match.onJoin([](mw::Player& player) { player.spawn(Body{shore}, Walker{}, mw::Attachment{}); });
  });
  // Each player starts on the ferry.
  game.match("crossing", {}, [](mw::Match& match) {
    mw::runStage(match, step);
    match.onCreate([&match] { match.world().spawn(ferryAt(0), Ferry{}); });
    match.onJoin(
        [&match](mw::Player& player) { player.spawn(ferryAt(match.tick()), Walker{}, mw::Attachment{}); });
  });
  return game;
}

}  // namespace harbour
