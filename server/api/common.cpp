#include "api/common.hpp"

#include <cmath>
#include <thread>

namespace matchwood::serving {

void postOrRefuse(Mailbox& mailbox, Mailbox::Lane lane, Mailbox::Task task) {
  if (mailbox.post(lane, std::move(task))) return;
  throw HttpError{ApiError{ErrorCode::Overloaded, "Too many requests are waiting.", std::chrono::seconds{1}}};
}

void postSurely(Mailbox& mailbox, const Mailbox::Task& task) {
  while (!mailbox.post(Mailbox::Lane::Operator, task))
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

Paging pagingIn(const HttpRequest& request, std::uint32_t most) {
  Paging paging{.limit = most};
  for (const auto& [key, value] : request.query) {
    if (key == "offset") paging.offset = numberFrom(value, key, UINT32_MAX, 0);
    if (key == "limit") paging.limit = numberFrom(value, key, most);
  }
  return paging;
}

Json publicJson(const MatchSummary& match) {
  return {{"id", match.id},
          {"match", match.type},
          {"options", match.options},
          {"state", name(match.state)},
          {"seats", match.seats},
          {"players", match.players},
          {"reserved", match.reserved},
          {"dropped", match.dropped},
          {"spectators", match.spectators}};
}

Json bucketsOf(const Histogram& seconds) {
  Json buckets = Json::array();
  for (const auto& [bound, count] : seconds.buckets())
    buckets.push_back({std::round(bound * 1e6) / 1e3, count});
  return buckets;
}

}  // namespace matchwood::serving
