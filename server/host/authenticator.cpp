#include "host/authenticator.hpp"

#include "host/log.hpp"
#include "match/whereabouts.hpp"
#include "matchwood/transport/secrets.hpp"
#include "session/secrets.hpp"

matchwood::Identity matchwood::holderOf(std::string_view secret) {
  if (secret.empty()) return {};
  const std::string digest = hosting::digestOfSecret(secret);
  return {
      transport::toBase64(std::vector<std::uint8_t>(digest.begin(), digest.end()), transport::Base64::Url)};
}

namespace matchwood::hosting {

void Authenticator::ask(const JoinOptions& options, Answer<Identity> answer) {
  const auto& hook = context_.game.declared().authenticate;
  if (!hook) return answer(Identity{});
  if (waiting_.size() >= context_.options.maxPendingJoins) {
    return answer(retryLater(ErrorCode::Overloaded, "too many joins wait for authentication"));
  }

  const std::uint64_t number = ++numbered_;
  const Waiting& asked =
      waiting_[number] = {options, std::move(answer), context_.now + context_.options.authenticationTimeout};
  try {
    const Whereabouts where{{}, 0, "(authentication)"};
    hook(asked.options, AuthReply{[answers = answers_, number](Outcome<Identity> outcome) {
           const std::scoped_lock lock{answers->mutex};
           answers->list.emplace_back(number, std::move(outcome));
         }});
  } catch (...) {
    log(Severity::Error, {}, "the authentication hook threw: " + describeError(std::current_exception()));
    finish(number, ApiError{ErrorCode::Internal, "authentication failed on the server"});
  }
  update();
}

void Authenticator::update() {
  while (!waiting_.empty()) {
    std::unique_lock lock{answers_->mutex};
    if (!answers_->list.empty()) {
      // One at a time, since passing it on may take a turn, during which another thread goes on with the
      // rest.
      auto [number, outcome] = std::move(answers_->list.front());
      answers_->list.pop_front();
      lock.unlock();
      finish(number, std::move(outcome));
      continue;
    }
    lock.unlock();
    if (waiting_.begin()->second.expires > context_.now) return;
    finish(waiting_.begin()->first, retryLater(ErrorCode::Unavailable, "authentication took too long"));
  }
}

void Authenticator::refuseAll(const ApiError& error) {
  while (!waiting_.empty()) finish(waiting_.begin()->first, error);
}

void Authenticator::finish(std::uint64_t number, Outcome<Identity> outcome) {
  if (const auto asked = waiting_.extract(number)) asked.mapped().answer(std::move(outcome));
}

}  // namespace matchwood::hosting
