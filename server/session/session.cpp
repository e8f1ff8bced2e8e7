#include "session/session.hpp"

namespace matchwood::hosting {

std::unique_ptr<Link> Session::connect(std::unique_ptr<Link> link, Welcome welcome) {
  welcome.message.received = streams_.in().position().messages;
  welcome.message.lastRequest = lastRequest_;
  streams_.connect();
  touch();
  link->welcome(std::move(welcome), streams_.isFlowing());
  link->carry(&streams_);
  if (link_) link_->carry(nullptr);
  return std::exchange(link_, std::move(link));
}

void Session::take(const control::Hello& hello, Instant now) {
  link_->take(hello);
  touch();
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
