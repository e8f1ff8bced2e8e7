#include <matchwood/service/join_limits.hpp>

namespace matchwood::serving {

ApiError tooMany(const std::string& what, Duration wait) {
  return {ErrorCode::RateLimited, "Too many " + what + " from your address.",
          std::chrono::ceil<std::chrono::seconds>(wait)};
}

JoinLimits::JoinLimits(const ServiceConfig& config)
    : proxies_{config.proxies()},
      joins_{config.sourceJoins},
      creations_{config.sourceCreates},
      wrongCodes_{config.sourceWrongCodes},
      tickets_{config.sourceTickets} {}

Outcome<JoinLimits::Deposit> JoinLimits::admit(const Address& source, JoinRequest& request, Time now) {
  if (const Duration wait = joins_.take(source, now); wait.count() > 0) return tooMany("joins", wait);
  request.source = source;
  // A resume takes no new seat, and its secret is too long to guess.
  if (!request.options.resume.empty()) return Deposit{source};
  // A party's seats count from when they are held, so its members are let in whatever the count is.
  if (request.options.party.empty() && !tickets_.hasRoom(source))
    return tooMany("unused tickets", HostOptions{}.ticketLifetime);

  const bool hasCode = !request.options.code.empty();
  // Only a code that has proved wrong is charged, or a crowd could not join by the right one at once. Guesses
  // that are made together leave a debt.
  if (hasCode) {
    if (const Duration wait = wrongCodes_.waitOf(source, now); wait.count() > 0)
      return tooMany("wrong codes", wait);
  }
  request.lease = tickets_.hold(source, request.options.partySize);
  request.mayCreate = creations_.take(source, now).count() == 0;
  return Deposit{source, hasCode, request.mayCreate, now};
}

void JoinLimits::settle(const Deposit& deposit, const Outcome<JoinReply>& outcome) {
  if (deposit.forCode && !outcome && outcome.error().code == ErrorCode::WrongCode)
    wrongCodes_.charge(deposit.source, deposit.asked);
  if (deposit.forCreation && !(outcome && outcome->created)) creations_.giveBack(deposit.source);
}

Outcome<Answer<JoinReply>> JoinLimits::admitMove(const Address& peer, JoinRequest& request, Time now) {
  const auto source = limitedSource(peer, std::nullopt, proxies_);
  if (!source) return {};
  const Outcome<Deposit> deposit = admit(*source, request, now);
  if (!deposit) return deposit.error();
  return Answer<JoinReply>{std::bind_front(&JoinLimits::settle, this, *deposit)};
}

}  // namespace matchwood::serving
