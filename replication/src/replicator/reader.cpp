#include "replicator/reader.hpp"

#include <stdexcept>

namespace matchwood::replication {

Reader::Reader(Shared& shared, const ViewerOptions& options)
    : epoch_(options.epoch),
      shared_(shared),
      player_(options.player),
      team_(options.team),
      bookTeam_(options.team),
      sender_(shared.cache, shared.capture, shared.now) {
  teamBook_ = &shared_.audiences.join(bookTeam_);
}

Reader::~Reader() { shared_.audiences.leave(bookTeam_); }

void Reader::restart() {
  ++epoch_;
  hasView_ = false;
  capturesUnsent_ = 0;
  waitingAckCount_ = 0;
  sender_.clear();
  own_.reset();
  everyonePages_ = teamPages_ = 0;
  ownPages_ = {};
}

void Reader::acknowledge(std::uint64_t sequence) {
  if (waitingAckCount_ == waitingAcks_.size()) applyAcks();
  waitingAcks_[waitingAckCount_++] = sequence;
}

void Reader::applyAcks() {
  for (const std::uint64_t sequence : std::span{waitingAcks_}.first(std::exchange(waitingAckCount_, 0)))
    sender_.acknowledge(sequence);
}

void Reader::changeTeamBook() {
  for (std::size_t index = 0; index < teamPages_; ++index) {
    std::ranges::find(sender_.feeds, &(*teamBook_)[index], &Feed::page)->page = nullptr;
  }
  teamPages_ = 0;
  teamBook_ = &shared_.audiences.join(team_);
  shared_.audiences.leave(std::exchange(bookTeam_, team_));
}

void Reader::beforeCapture() {
  applyAcks();
  // A client that is sent nothing confirms nothing, and would hold slots for ever too.
  capturesUnsent_ = hasView_ ? capturesUnsent_ + 1 : 0;
  if (sender_.isStalled() || capturesUnsent_ > sendsBeforeStalled) restart();
  if (team_ != bookTeam_) changeTeamBook();
  for (const Feed& feed : sender_.feeds) {
    // Only resting slots and moves between rings wait on this.
    if (!feed.page || (feed.page->resting == 0 && !shared_.audiences.grid && !shared_.audiences.rule))
      continue;
    for (const Part& part : feed.parts) {
      if (feed.isSettled(part)) continue;
      feed.page->confirmed = std::min(feed.page->confirmed, part.ackedCount > 0 ? part.acked[0].tick : 0);
    }
  }
}

std::optional<Place> Reader::findCentre() const {
  const Capture& capture = shared_.capture;
  const std::optional<InterestGrid>& grid = shared_.audiences.grid;
  const auto serves = [&](Place place) { return !grid || grid->hasPosition(capture[place]); };
  const Place chosen = placeOfIndex(chosenFocus_.index());
  if (chosenFocus_ && chosen < capture.all().size() && capture[chosen].entity == chosenFocus_ &&
      capture[chosen].id != NetId::None && serves(chosen)) {
    return chosen;
  }
  const std::span<const Place> owned = shared_.audiences.ownedBy(player_);
  const auto oldest = std::ranges::find_if(owned, serves);
  return oldest == owned.end() ? std::nullopt : std::optional{*oldest};
}

Entity Reader::focus() const {
  const std::optional<Place> centre = findCentre();
  return centre ? shared_.capture[*centre].entity : Entity{};
}

void Reader::follow(const Book& book, std::size_t& followed, float weight) {
  // A number can serve another page once the client knows that all of the last one left view.
  const auto isSpare = [this](const Feed& feed) {
    return !feed.page && (feed.common == shared_.allLeft || feed.ordinal == 0) &&
           std::ranges::all_of(feed.parts, [&](const Part& part) { return feed.isSettled(part); });
  };
  std::vector<Feed>& feeds = sender_.feeds;
  for (std::size_t number = 0; followed < book.size(); ++followed) {
    while (number < feeds.size() && !isSpare(feeds[number])) ++number;
    if (number == maxPages) throw std::length_error("one client's view has passed four million entities");
    if (number == feeds.size()) sender_.addFeeds();
    Feed& feed = feeds[number];
    feed.page = &book[followed];
    feed.weight = weight;
  }
}

FrameRef Reader::gatherSecrets(const Page& page, const FrameRef& previous) const {
  const Capture& capture = shared_.capture;
  const ComponentSet asOwner =
      capture.forTeam | capture.forOwner | (predicting_ ? capture.exactCopies : ComponentSet{});
  thread_local std::array<ComponentSet, pageSlots> visible;  // read only where it is written below
  Slots slots = 0;
  for (const unsigned slot : EachSlot{page.withSecrets}) {
    const Captured& captured = capture[page.places[slot]];
    if (captured.isOwnedBy(player_)) {
      visible[slot] = captured.components & asOwner;
    } else if (captured.isOnTeam(bookTeam_)) {
      visible[slot] = captured.components & capture.forTeam;
    } else {
      continue;
    }
    slots |= Slots{visible[slot].any()} << slot;
  }
  return shared_.bindery.gather(page, slots, 0, visible, previous);
}

void Reader::afterCapture() {
  follow(shared_.audiences.everyone(), everyonePages_, OwnView::sharedWeight);
  follow(*teamBook_, teamPages_, OwnView::sharedWeight);
  if (!own_ && shared_.audiences.needsOwnViews()) own_ = std::make_unique<OwnView>(shared_.bindery);
  if (own_) {
    own_->update(*this, shared_.audiences.grid ? findCentre() : std::nullopt, shared_.audiences);
    for (std::size_t ring = 0; ring < rings; ++ring)
      follow(own_->book(ring), ownPages_[ring], OwnView::weights[ring]);
  }

  for (Feed& feed : sender_.feeds) {
    feed.common = feed.page ? feed.page->common : shared_.allLeft;
    feed.secret =
        feed.page && feed.page->withSecrets != 0 ? gatherSecrets(*feed.page, feed.secret) : FrameRef{};
  }
  hasView_ = true;
}

void Reader::prepare(const LinkReport& link) {
  applyAcks();
  if (std::exchange(hasView_, false)) sender_.prepare(link);
}

bool Reader::sees(NetId id) const {
  return id != NetId::None &&
         ((own_ && own_->lists(id)) || teamBook_->lists(id) || shared_.audiences.everyone().lists(id));
}

}  // namespace matchwood::replication
