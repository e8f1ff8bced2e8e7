// Shows a group's actors in the interpolation, and fades each between the two as it comes and goes.
//
// The prediction is some ticks ahead of the view. A fade takes twice that long, so what moves steadily goes
// half as fast again on its way in, and half as fast on its way out.
#pragma once

#include "netcode/interpolator.hpp"
#include "netcode/reconciler.hpp"

namespace matchwood::client_detail {

class HandOver {
 public:
  HandOver(std::shared_ptr<Interpolator> view, std::shared_ptr<Reconciler> group)
      : view_(std::move(view)), group_(std::move(group)) {}

  void overlay(transport::Time now, double elapsedTicks);

 private:
  void show(Actor& actor, const InterpolatedEntity& entity, double stride);
  /// Tells the server what is on screen as predicted, for lag compensation.
  void claim(transport::Time now);

  std::shared_ptr<Interpolator> view_;
  std::shared_ptr<Reconciler> group_;
  std::vector<Word> past_, mixed_;

  std::shared_ptr<const Schema> schema_;  // of `message_`
  std::optional<Record> message_;
  std::vector<std::pair<NetId, int>> claims_, claimed_;
  transport::Time claimedAt_;
};

}  // namespace matchwood::client_detail
