#include "api/common.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <thread>

namespace matchwood::serving {

HttpError tooManyRequests() {
  return HttpError{
      ApiError{ErrorCode::Overloaded, "Too many requests are waiting.", std::chrono::seconds{1}}};
}

Render renderOf(const std::function<Render()>& make) {
  try {
    return make();
  } catch (...) {
    return [error = std::current_exception()]() -> HttpResponse { std::rethrow_exception(error); };
  }
}

std::string toLine(const Json& json) {
  std::string line = jsonResponse(json).body;
  line.pop_back();
  return line;
}

void postOrRefuse(Mailbox& mailbox, Mailbox::Lane lane, Mailbox::Task task) {
  if (!mailbox.post(lane, std::move(task))) throw tooManyRequests();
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

void allowKeys(const HttpRequest& request, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : request.query) {
    if (std::ranges::count(known, key) > 0) continue;
    throw HttpError{400, "bad_request",
                    fmt::format("\"{:.64}\" is not a parameter here; the parameters are {}.", key,
                                fmt::join(known, ", "))};
  }
}

std::string searchIn(const HttpRequest& request) {
  const auto given = request.query.find("search");
  std::string text = given != request.query.end() ? given->second : "";
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

PlayerId playerAskedFor(const HttpRequest& request) {
  const auto given = request.query.find("player");
  return given != request.query.end() ? PlayerId{numberFrom(given->second, "player", UINT32_MAX)}
                                      : PlayerId::None;
}

Json idJson(Entity entity) { return entity ? Json(entity.index()) : Json(); }
double rounded(double number) { return std::round(number * 1e4) / 1e4; }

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
