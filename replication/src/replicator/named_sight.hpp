// Which of the entities that messages name one client may read, and what it gets of them. It covers those
// that no view lists: ones that have died, and ones that no capture has seen.
#pragma once

#include <set>

#include "replicator/named_entities.hpp"
#include "replicator/views.hpp"

namespace matchwood::replication {

class NamedSight {
 public:
  /// The last three are the client's, and must outlive it.
  NamedSight(Capture& capture, const NamedEntities& named, const SharedViews& views, const Viewer& viewer,
             const Sight& sight, const Recipient& recipient)
      : capture_(capture),
        named_(named),
        views_(views),
        viewer_(viewer),
        sight_(sight),
        recipient_(recipient) {}

  /// Asks the game's rules about an entity that is named and dying, while they can still look at it.
  void askRules(const CapturedEntity& dying);
  /// `focus` is where the client's interest is centred now.
  void afterCapture(std::optional<Place> focus);

  /// None unless the client may read it.
  [[nodiscard]] NetId idFor(EntitySerial serial) const;
  void appendCopy(EntitySerial serial, std::vector<std::uint8_t>& out) const;
  /// Of its interest, at the last capture.
  [[nodiscard]] const std::optional<InterestGrid::Point>& centre() const { return centre_; }

 private:
  /// Nothing if the client may not read the entity. Otherwise the parent that it must see too, or none.
  using Verdict = std::optional<EntitySerial>;

  [[nodiscard]] Verdict judge(EntitySerial serial, bool asParent) const;
  [[nodiscard]] Verdict judge(const EntityCopy& copy, bool asParent) const;
  [[nodiscard]] bool isNear(const EntityCopy& copy) const;

  Capture& capture_;
  const NamedEntities& named_;
  const SharedViews& views_;
  const Viewer& viewer_;
  const Sight& sight_;
  const Recipient& recipient_;
  std::set<EntitySerial> admitted_, admittedBeforeCapture_;  // by `askRules`
  std::set<EntitySerial> leftBehind_;
  std::optional<InterestGrid::Point> centre_, lastCentre_;  // at the last capture, and the one before
};

}  // namespace matchwood::replication
