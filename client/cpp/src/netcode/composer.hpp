// Puts each attached entity on whatever is on screen of its base.
//
// That *shifts* it from the position that it came with, which is of its own moment, while its base may be
// shown at another. When its base changes, so does the shift, and the difference fades.
#pragma once

#include <unordered_map>

#include "netcode/pose_words.hpp"

namespace matchwood::client_detail {

class Interpolator;

class Composer {
 public:
  Composer(Interpolator& view, PoseWords words) : pose(std::move(words)), view_(view) {}

  /// `elapsed` is since the frame before, and `fade` is how long a new difference lasts, both in ticks.
  void compose(double elapsed, double fade);

  const PoseWords pose;

 private:
  struct Rider {
    NetId base = NetId::None;
    attaching::Place own, shift, difference;
    double left = 0;  // of the difference's fading
    std::uint64_t frame = 0;
    bool isPlacing = false;
  };

  /// Nothing if it is not shown, or is waiting for its own base.
  std::optional<attaching::Place> place(NetId id, int depth);

  Interpolator& view_;
  std::unordered_map<NetId, Rider> riders_;
  std::uint64_t frame_ = 1;
  double elapsed_ = 0, fade_ = 0;
};

}  // namespace matchwood::client_detail
