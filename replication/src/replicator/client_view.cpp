#include "replicator/client_view.hpp"

namespace matchwood::replication {

void ClientView::beforeSharedViews(bool awaitIt) {
  // A client that is sent nothing confirms nothing, and would hold slots for ever too.
  capturesUnsent_ = hasView_ ? capturesUnsent_ + 1 : 0;
  if (writer_.isStalled() || capturesUnsent_ > sendsBeforeStalled) restart();
  if (nextTeam_ != recipient_.team) changeTeam();
  if (!awaitIt) return;
  applyAcks();
  writer_.reportConfirmed(false);
}

void ClientView::afterSharedViews(std::optional<Place> focus, PrivateView::Scratch& scratch) {
  applyAcks();
  const bool isPrivate = match_.views.needsPrivateViews();
  if (!own_ && (isPrivate || match_.isShared)) {
    own_ = std::make_unique<PageStore>(match_.capture, match_.layout);
    writer_.useOwn(*own_);
  }
  if (own_) own_->cache.startCapture(match_.capture.time().tick);
  if (!private_ && isPrivate) private_ = std::make_unique<PrivateView>(own_->builder);
  if (private_) {
    writer_.reportConfirmed(true);
    private_->update(*this, focus, match_.views, writer_.budget().isTight(), scratch);
  }
  named_.afterCapture(focus);
  if (away_) return;
  writer_.follow(match_.views.everyone(), followed_.everyone, sharedWeight);
  writer_.follow(*teamPages_, followed_.team, sharedWeight);
  if (private_) {
    for (std::size_t ring = 0; ring < PrivateView::rings; ++ring)
      writer_.follow(private_->pages(ring), followed_.rings[ring], ringWeights[ring]);
  }
  writer_.takeFrames(recipient_, *this);
  hasView_ = true;
  if (match_.isShared) learnFootprint();
}

void ClientView::learnFootprint() {
  constexpr std::uint32_t capturesPerListing = 32;
  if ((match_.capture.number() + static_cast<std::uint32_t>(recipient_.player)) % capturesPerListing != 0)
    return;
  thread_local MemoryList out;
  out.clear();
  writer_.listMemory(out);
  if (private_) private_->listMemory(out);
  out.add(own_.get());
  own_->builder.listCounts(out);
  own_->cache.listMemory(out);
  footprint_.assign(out);
}

void ClientView::trim(std::span<const Place> newPlaces) {
  followed_.everyone = std::min(followed_.everyone, match_.views.everyone().size());
  followed_.team = std::min(followed_.team, teamPages_->size());
  if (private_) {
    private_->trim(newPlaces);
    for (std::size_t ring = 0; ring < PrivateView::rings; ++ring)
      followed_.rings[ring] = std::min(followed_.rings[ring], private_->pages(ring).size());
  }
  writer_.trim();
  if (own_) own_->trim();
}

}  // namespace matchwood::replication
