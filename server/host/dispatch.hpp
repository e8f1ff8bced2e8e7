// Sends a large match's packets, in runs of clients that several threads can share.
//
// Only the turn's own thread has a socket. The others seal into parcels, which it sends between its own runs.
#pragma once

#include "matchwood/ecs/crew.hpp"
#include "matchwood/support/sharing.hpp"
#include "matchwood/transport/tray.hpp"
#include "session/visit.hpp"

namespace matchwood::hosting {

class Dispatch {
 public:
  using Send = CallbackRef<void(std::span<Visit> run, Scratch& scratch)>;

  /// All that any thread has sent, counted or sampled ends up with `own`.
  void run(Crew& crew, std::span<Visit> visits, Scratch& own, Send send);

 private:
  struct Parcel final : transport::Tray {
    Counts counts;
    std::vector<LinkSample> linkSamples;
  };

  void seal(std::span<Visit> run, Scratch& scratch, Send send);
  void sendSealed(Scratch& own);

  Spares<Parcel> spares_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Parcel>> sealed_, leaving_;
};

}  // namespace matchwood::hosting
