// Whether an entity is in view is read from the client's pages, and which rule refused it from the notes of
// the capture. So no rule is asked again, and an answer cannot differ from what was sent.
#include "matchwood/replication/outlook.hpp"

#include "replicator/client_view.hpp"

namespace matchwood {

using replication::CapturedEntity;
using replication::Place;

class Outlook::Explainer {
 public:
  explicit Explainer(const replication::ClientView& client)
      : view(client),
        capture(client.match().capture),
        views(client.match().views),
        focus(client.focus()),
        who_(client.recipient()) {}

  [[nodiscard]] std::optional<Place> placeOf(Entity entity) const {
    const Place place = capture.placeOfIndex(entity.index());
    const bool isCaptured = place < capture.all().size() && capture[place].entity == entity;
    return isCaptured && !capture[place].bare ? std::optional{place} : std::nullopt;
  }

  Sighting explain(Place place) {
    const CapturedEntity& entity = capture[place];
    Sighting sighting;
    if (focus && views.isLimitedByDistance(entity))
      sighting.distance = views.grid()->distanceBetween(*focus, place);
    view.sees(entity) ? explainSeen(entity, sighting) : explainHidden(entity, sighting);
    return sighting;
  }

  const replication::ClientView& view;
  const replication::Capture& capture;
  const replication::SharedViews& views;
  const std::optional<Place> focus;

 private:
  using Reason = Sighting::Reason;
  using Delivery = Sighting::Delivery;

  [[nodiscard]] bool isChosen(const CapturedEntity& entity) const {
    return capture.values().isChosen(entity, who_.player);
  }

  /// The entity's own audience, if that leaves the client out.
  [[nodiscard]] std::optional<Audience> refusingAudience(const CapturedEntity& entity) const {
    if (entity.ownAudience == Audience::Nobody) return Audience::Nobody;
    if (isOwn(entity, who_.player)) return std::nullopt;
    if (entity.ownAudience > (entity.isOnTeam(who_.team) ? Audience::Team : Audience::Everyone))
      return entity.ownAudience;
    return isPicked(entity, who_.team, isChosen(entity)) ? std::nullopt : std::optional{Audience::Chosen};
  }

  /// An ancestor with nothing to send is in no page, so its audience decides.
  [[nodiscard]] Entity hiddenAncestor(const CapturedEntity& entity) const {
    for (Place place = entity.parent; place != replication::noParent; place = capture[place].parent) {
      const CapturedEntity& above = capture[place];
      if (!above.bare) return view.sees(above) ? Entity{} : above.entity;
      if (refusingAudience(above)) return above.entity;
      if (isOwn(above, who_.player) && above.audience != Audience::Nobody) break;
    }
    return {};
  }

  void explainHidden(const CapturedEntity& entity, Sighting& sighting) const {
    if (const std::optional<Audience> audience = refusingAudience(entity)) {
      sighting.reason = Reason::Audience;
      sighting.audience = *audience;
    } else if (const Entity ancestor = hiddenAncestor(entity)) {
      sighting.reason = Reason::Parent;
      sighting.parent = ancestor;
    } else if (const std::optional<RuleId> rule = views.refusals().of(view, entity.entity)) {
      sighting.reason = Reason::Rule;
      sighting.rule = *rule;
    } else {
      sighting.reason = focus ? Reason::Distance : Reason::NoFocus;
    }
  }

  void explainSeen(const CapturedEntity& entity, Sighting& sighting) {
    const bool isForFew = entity.onlyChosen || entity.audience == Audience::Team;
    sighting.reason = isOwn(entity, who_.player)              ? Reason::Owner
                      : entity.always                         ? Reason::Always
                      : views.isLimitedByDistance(entity)     ? Reason::Near
                      : entity.onlyChosen && isChosen(entity) ? Reason::Chosen
                      : isForFew                              ? Reason::Team
                                                              : Reason::Everyone;
    const replication::Readers readers =
        replication::forEveryone | replication::forPredictor | secretsFor(entity, who_, isChosen(entity));
    for (const replication::Kind::Entry& entry : entity.kind->entries) {
      if ((entry.readers & readers) == 0) sighting.withheld.push_back(entry.component);
    }
    explainDelivery(entity.id, sighting);
  }

  void explainDelivery(NetId id, Sighting& sighting) {
    if (!slots_) slots_ = view.writer().slotsById();
    // While it changes page it is in two, and the client shows the newer.
    replication::SlotHistory best;
    for (const auto& held : std::ranges::equal_range(*slots_, id, {}, &replication::HeldSlot::id)) {
      const replication::SlotHistory history = held.history->historyOf(held.slot);
      best = {std::max(best.ackedAt, history.ackedAt), best.isAcked || history.isAcked,
              best.isSent || history.isSent};
    }
    if (best.ackedAt) sighting.age = best.isAcked ? 0 : capture.time().tick - *best.ackedAt;
    sighting.streaming = view.writer().streamsUnderWay(id);
    sighting.delivery = view.isAway()                                ? Delivery::Away
                        : best.isAcked && sighting.streaming.empty() ? Delivery::Current
                        : best.isSent                                ? Delivery::InFlight
                        : view.owesSnapshot()                        ? Delivery::Link
                                                                     : Delivery::Budget;
  }

  const replication::Recipient who_;
  std::optional<std::vector<replication::HeldSlot>> slots_;  // listed on first need
};

Outlook::Outlook(const Viewer& viewer)
    : explainer_(std::make_unique<Explainer>(static_cast<const replication::ClientView&>(viewer))) {}
Outlook::~Outlook() = default;

bool Outlook::sees(Entity entity) const {
  const std::optional<Place> place = explainer_->placeOf(entity);
  return place && explainer_->view.sees(explainer_->capture[*place]);
}

Sighting Outlook::of(Entity entity) const {
  const std::optional<Place> place = explainer_->placeOf(entity);
  return place ? explainer_->explain(*place) : Sighting{};
}

Entity Outlook::focus() const {
  return explainer_->focus ? explainer_->capture[*explainer_->focus].entity : Entity{};
}

std::optional<Interest> Outlook::interest() const {
  const auto& grid = explainer_->views.grid();
  return grid ? std::optional{grid->interest()} : std::nullopt;
}

std::size_t Outlook::sendRate() const { return explainer_->view.sendRate(); }

}  // namespace matchwood
