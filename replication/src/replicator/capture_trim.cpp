// Gives back what a peak took of a capture. Entities that outlive one are spread all over it, so they move to
// the first places: a capture's loops and tables then follow how many there are now.
#include "replicator/capture.hpp"

namespace matchwood::replication {

std::vector<Place> Capture::closeGaps() {
  forgetStaleSerials();
  std::vector<Place> kept{statePlace};
  std::vector<Place> newPlaces(captured_.size(), statePlace);
  places_ = std::vector<Place>{};
  for (Place place = statePlace + 1; place < captured_.size(); ++place) {
    if (captured_[place].serial == EntitySerial::None) continue;
    const std::uint32_t index = captured_[place].entity.index();
    if (index >= places_.size()) places_.resize(std::size_t{index} + 1, noPlace);
    places_[index] = newPlaces[place] = static_cast<Place>(kept.size());
    kept.push_back(place);
  }
  places_.shrink_to_fit();
  for (Issued& issued : issued_) issued.place = newPlaces[issued.place];
  for (Place place = 0; place < kept.size(); ++place) captured_[place] = captured_[kept[place]];
  captured_.resize(kept.size());
  captured_.shrink_to_fit();
  departed_ = std::vector<Departed>{};
  return newPlaces;
}

std::vector<Place> Capture::trim() {
  // A despawn that is applied here is not in the next `changed`.
  ++arrangement_;
  applyDespawns();
  std::vector<Place> newPlaces;
  const std::size_t live = issued_.size() - std::min(staleIssued_, issued_.size());
  const bool highestIsGone = !places_.empty() && captured_[places_.back()].serial == EntitySerial::None;
  if (isOversized(captured_.capacity(), live, sizeof(CapturedEntity)) ||
      (highestIsGone && isOversized(places_.size(), live, sizeof(Place)))) {
    newPlaces = closeGaps();
  }
  trimLists(pendingDespawns_, issued_, newcomers_);
  // Each can hold every entity at once, so the room that they need follows the places.
  const auto trimScratch = [this]<class T>(std::vector<T>& list) {
    list.clear();
    if (isOversized(list.capacity(), captured_.size(), sizeof(T))) list.shrink_to_fit();
  };
  trimScratch(changed_);
  findings_.resize(std::min(findings_.size(), captured_.size() / rowsInRun + 1));
  trimScratch(arrivals_);
  if (leavers_.empty()) trimScratch(leavers_);
  for (std::optional<TableWatch>& watch : watches_) {
    if (watch) watch->trim();
  }
  values_.trim(captured_);
  births_.trim();
  ids_.trim();
  hierarchy_.trim();
  return newPlaces;
}

}  // namespace matchwood::replication
