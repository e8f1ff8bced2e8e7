// The requests to see a match as one of its players does. They wait for its next snapshot, since only then
// do the world and the views agree.
#pragma once

#include "host/views.hpp"

namespace matchwood::hosting {

class Looks {
 public:
  Looks() = default;
  ~Looks() {
    for (const Waiting& look : waiting_) look.answer(ApiError{ErrorCode::NotFound, "the match has ended"});
  }
  Looks(const Looks&) = delete;
  Looks& operator=(const Looks&) = delete;

  void add(PlayerId player, Look answer) { waiting_.push_back({player, std::move(answer)}); }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

  void beforeCapture(Views& views) const {
    for (const Waiting& look : waiting_) {
      if (const Viewer* viewer = views.viewerOf(look.player)) views.replicator().explainNext(*viewer);
    }
  }
  /// Once that capture has been sent. `ids` is as in `MatchView`.
  void answer(Match& match, const Views& views, const Replicator* ids) {
    for (const Waiting& look : std::exchange(waiting_, {})) {
      const Viewer* viewer = views.viewerOf(look.player);
      if (!viewer) {
        look.answer(
            ApiError{ErrorCode::NotFound, "the match has no such player, or none that has connected"});
        continue;
      }
      const Outlook outlook{*viewer};
      const MatchView view{match, ids, views.ruleSources(), &outlook};
      look.answer(&view);
    }
  }

 private:
  struct Waiting {
    PlayerId player;
    Look answer;
  };
  std::vector<Waiting> waiting_;
};

}  // namespace matchwood::hosting
