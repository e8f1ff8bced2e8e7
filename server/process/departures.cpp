#include "process/departures.hpp"

#include <fmt/format.h>

#include "api/common.hpp"
#include "host/evacuation.hpp"
#include "host/log.hpp"

namespace matchwood::serving {

void depart(Mailbox& mailbox, Mover& mover, const HttpRequest& request, const HttpReply& reply) {
  const std::string url = valueOrThrow(checkServerUrl(JsonFields{request, {"to"}}.requiredText("to", 512)));
  const auto finish = [&mailbox, reply](const std::string& id, const Outcome<Mover::Report>& outcome) {
    postSurely(mailbox, [reply, id, outcome](Host& host, Time now) {
      host.evacuation().conclude(id, outcome ? std::nullopt : std::optional{outcome.error()});
      host.settle(now);
      const double pause = outcome ? std::chrono::duration<double, std::milli>{outcome->pause}.count() : 0;
      if (outcome)
        hosting::log(hosting::Severity::Info, id,
                     fmt::format("stood still for {:.0f} ms of its move", pause));
      reply([id, outcome, pause] {
        valueOrThrow(outcome);
        return jsonResponse({{"match_id", id}, {"paused_ms", pause}});
      });
    });
  };
  postOrRefuse(mailbox, Mailbox::Lane::Operator, [&mover, url, finish, reply](Host& host, Time /*now*/) {
    if (const std::optional<std::string> id = host.evacuation().take())
      return mover.move(*id, url, std::bind_front(finish, *id));
    reply([] { return HttpError{404, "not_found", "No match waits to be handed over."}.response(); });
  });
}

}  // namespace matchwood::serving
