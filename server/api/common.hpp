// What the public and the admin API share.
#pragma once

#include <matchwood/http/checks.hpp>
#include <matchwood/http/json.hpp>
#include <matchwood/http/router.hpp>
#include <matchwood/support/histogram.hpp>
#include "process/mailbox.hpp"

namespace matchwood::serving {

HttpError tooManyRequests();

/// What `make` gives, or else a `Render` that throws what it threw.
Render renderOf(const std::function<Render()>& make);
/// With no line break. Bytes that are not UTF-8 are replaced.
std::string toLine(const Json& json);

/// Posts a task for the tick's thread, or throws a 503 if too many wait.
void postOrRefuse(Mailbox& mailbox, Mailbox::Lane lane, Mailbox::Task task);
/// For a task that must not be lost: it waits for room in the operator's lane.
void postSurely(Mailbox& mailbox, const Mailbox::Task& task);

/// Runs `ask(Host&, Time)` between ticks, then `render` on its result back on an HTTP thread.
template <class Ask, class ToResponse>
void askHost(Mailbox& mailbox, Mailbox::Lane lane, const HttpReply& reply, Ask ask, ToResponse render) {
  postOrRefuse(mailbox, lane,
               [reply, ask = std::move(ask), render = std::move(render)](Host& host, Time now) {
                 reply([render, result = ask(host, now)] { return render(result); });
               });
}

/// The same for a question about the match that the path names, which waits until that is in no turn.
template <class Ask, class ToResponse>
void askAboutMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, const Ask& ask,
                   const ToResponse& render) {
  postOrRefuse(mailbox, Mailbox::Lane::Operator,
               [reply, ask, render, id = request.parts.at("id")](Host& host, Time /*now*/) {
                 host.betweenTurns(id, [&host, reply, ask, render, id] {
                   reply([render, result = ask(host, id)] { return render(result); });
                 });
               });
}

struct Paging {
  std::size_t offset = 0;
  std::size_t limit = 0;

  template <class Item>
  [[nodiscard]] std::span<const Item> of(const std::vector<Item>& all) const {
    const std::span<const Item> rest = std::span{all}.subspan(std::min(offset, all.size()));
    return rest.first(std::min(limit, rest.size()));
  }
};

/// The query's `offset` and `limit`. The limit is `most` unless it asks for less; more throws a 400.
Paging pagingIn(const HttpRequest& request, std::uint32_t most);

/// Throws a 400 for a key of the query that is not among them, since a misspelt one would change the answer.
void allowKeys(const HttpRequest& request, std::initializer_list<std::string_view> known);
/// The query's `search`, without spaces around it; or nothing.
std::string searchIn(const HttpRequest& request);
/// The query's `player`, or none.
PlayerId playerAskedFor(const HttpRequest& request);

/// An entity's index, or null.
Json idJson(Entity entity);
/// To four decimals.
double rounded(double number);

/// What anyone may know of a listed match.
Json publicJson(const MatchSummary& match);

/// The buckets that are not empty, each as [its largest value in milliseconds, its count].
Json bucketsOf(const Histogram& seconds);

}  // namespace matchwood::serving
