// Says why one client has or lacks each entity, and how old its copy is.
//
//   replicator.explainNext(viewer);
//   replicator.capture(tick);
//   ... send the viewer's snapshots ...
//   const mw::Sighting door = mw::Outlook{viewer}.of(entity);
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "matchwood/replication/viewer.hpp"

namespace matchwood {

/// One entity, as one client is sent it.
struct Sighting {
  /// The first six put an entity in view. Of the others, the first that applies is given.
  enum class Reason : std::uint8_t {
    Owner,
    Always,
    Near,
    Team,
    Chosen,
    Everyone,
    NotReplicated,  ///< It has no replicated component.
    Audience,
    Parent,
    Rule,
    NoFocus,  ///< Distance limits it, and the client has nothing to measure from.
    Distance,
  };
  enum class Delivery : std::uint8_t {
    Current,   ///< The client has acknowledged what the server has.
    InFlight,  ///< That has been sent.
    Budget,    ///< It waits for the client's budget.
    Link,      ///< The client is still being greeted, or its connection is backed up.
    Away,
  };

  Reason reason = Reason::NotReplicated;
  std::optional<double> distance;          ///< From the client's focus, if distance limits the entity.
  Audience audience = Audience::Everyone;  ///< The one that leaves the client out.
  Entity parent;                           ///< The ancestor that is hidden.
  RuleId rule = RuleId::None;              ///< The one that refused.

  // For one that is in view.
  Delivery delivery = Delivery::Current;
  std::optional<std::uint64_t> age;      ///< In ticks, of the newest copy that the client has acknowledged.
  std::vector<std::uint32_t> withheld;   ///< Its components that are for another audience.
  std::vector<std::uint32_t> streaming;  ///< Its large components that are still on their way.

  [[nodiscard]] bool seen() const { return reason <= Reason::Everyone; }
};

/// One client's view at the last capture. It is valid until the world changes.
class Outlook {
 public:
  /// `Replicator::explainNext` must have named the viewer before that capture.
  explicit Outlook(const Viewer& viewer);
  ~Outlook();
  Outlook(const Outlook&) = delete;
  Outlook& operator=(const Outlook&) = delete;

  [[nodiscard]] bool sees(Entity entity) const;
  [[nodiscard]] Sighting of(Entity entity) const;

  /// The centre of its interest; null if it has none.
  [[nodiscard]] Entity focus() const;
  [[nodiscard]] std::optional<Interest> interest() const;
  [[nodiscard]] std::size_t sendRate() const;

 private:
  class Explainer;
  std::unique_ptr<Explainer> explainer_;
};

}  // namespace matchwood
