#include "session/session.hpp"

namespace matchwood::hosting {

std::unique_ptr<Link> Session::connect(std::unique_ptr<Link> link, control::Welcome welcome) {
  welcome.received = streams_.in().position().messages;
  welcome.lastRequest = lastRequest_;
  link->sendAlone(welcome);
  link->carry(&streams_);
  streams_.connect();
  if (link_) link_->carry(nullptr);
  return std::exchange(link_, std::move(link));
}

void Session::take(const control::Hello& hello, Instant now) {
  link_->take(hello);
  const bool changed = mail().take(hello);
  if (changed || !std::exchange(hasHello_, true)) limits_.startClock(now);
  if (!changed) return;
  // What the client before it asked for is no longer wanted.
  clients_.fetch_add(1, std::memory_order_relaxed);
  moveRequest_.reset();
  moving_ = false;
}

bool Session::askToMove(std::string request) {
  if (std::exchange(moving_, true)) return false;
  moveRequest_ = {std::move(request), link_->remote()};
  return true;
}

}  // namespace matchwood::hosting
