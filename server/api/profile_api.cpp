#include "api/profile_api.hpp"

#include "api/sight_json.hpp"

namespace matchwood::serving {
namespace {

constexpr std::uint32_t shortestProfileMs = 100, usualProfileMs = 1000, longestProfileMs = 60'000;

template <class Size>
Json largestFirst(Json list, Size sizeOf) {
  std::ranges::stable_sort(list.get_ref<Json::array_t&>(), std::greater{}, sizeOf);
  return list;
}

auto numberAt(const char* key) {
  return [key](const Json& item) { return item[key].get<double>(); };
}

std::uint64_t messageBytes(const ClientUsage& usage, ClientUsage::Messages ClientUsage::BothWays::* way) {
  std::uint64_t bytes = 0;
  for (const auto& [type, both] : usage.messages) bytes += (both.*way).bytes;
  return bytes;
}

class ProfileJson {
 public:
  ProfileJson(const Game& game, const MatchProfile& profile) : game_{game}, profile_{profile} {}

  [[nodiscard]] Json whole(PlayerId only) const {
    if (only != PlayerId::None && !profile_.clients.contains(only))
      throw HttpError{404, "not_found", "The match had no such player meanwhile."};
    ClientUsage usage;
    for (const auto& [player, own] : profile_.clients) {
      if (only == PlayerId::None || player == only) usage += own;
    }
    return {{"seconds", rounded(profile_.duration.count())},
            {"ticks", profile_.ticks},
            {"snapshots", profile_.snapshots},
            {"sent", sent(usage)},
            {"received", received(usage)},
            {"components", components(usage)},
            {"messages", messages(usage)},
            {"players", players()},
            {"stages", stages()},
            {"systems", systems()},
            {"rules", rules()}};
  }

 private:
  template <class Amount>
  [[nodiscard]] double rate(Amount amount) const {
    return rounded(static_cast<double>(amount) / profile_.duration.count());
  }
  /// Messages count when they are queued, so they can be ahead of the connection.
  [[nodiscard]] double restOf(std::uint64_t total, std::uint64_t known) const {
    return rate(total - std::min(total, known));
  }
  static double milliseconds(MatchProfile::Seconds time) { return rounded(time.count() * 1e6) / 1e3; }
  [[nodiscard]] double perTick(MatchProfile::Seconds time) const {
    return milliseconds(time / profile_.ticks);
  }

  [[nodiscard]] Json sent(const ClientUsage& usage) const {
    double inComponents = 0;
    for (const auto& [field, bits] : usage.state.bits) inComponents += bits / 8;
    const std::uint64_t inMessages = messageBytes(usage, &ClientUsage::BothWays::sent);
    return {{"total", rate(usage.bytesSent)},
            {"components", rate(inComponents)},
            {"pages", rate(static_cast<double>(usage.state.pageBytes) - inComponents)},
            {"messages", rate(inMessages)},
            {"other", restOf(usage.bytesSent, usage.state.pageBytes + inMessages)}};
  }

  [[nodiscard]] Json received(const ClientUsage& usage) const {
    const std::uint64_t inMessages = messageBytes(usage, &ClientUsage::BothWays::received);
    return {{"total", rate(usage.bytesReceived)},
            {"inputs", rate(usage.inputBytes)},
            {"messages", rate(inMessages)},
            {"other", restOf(usage.bytesReceived, usage.inputBytes + inMessages)}};
  }

  [[nodiscard]] Json components(const ClientUsage& usage) const {
    struct Sum {
      double bits = 0;
      Json fields = Json::array();
    };
    std::map<std::uint32_t, Sum> sums;
    for (const auto& [key, bits] : usage.state.bits) {
      const auto& [component, field] = key;
      sums[component].bits += bits;
      if (field == nullptr) continue;
      const std::size_t rootLength = game_.components()[component].root.path.size() + 1;
      sums[component].fields.push_back(
          {{"name", field->path.substr(std::min(rootLength, field->path.size()))},
           {"bytes", rate(bits / 8)}});
    }
    Json list = Json::array();
    for (auto& [component, sum] : sums) {
      list.push_back({{"name", game_.components()[component].name()},
                      {"bytes", rate(sum.bits / 8)},
                      {"fields", largestFirst(std::move(sum.fields), numberAt("bytes"))}});
    }
    return largestFirst(std::move(list), numberAt("bytes"));
  }

  [[nodiscard]] Json messages(const ClientUsage& usage) const {
    const auto oneWay = [this](const ClientUsage::Messages& counted) {
      return Json{{"count", rate(counted.count)}, {"bytes", rate(counted.bytes)}};
    };
    Json list = Json::array();
    for (const auto& [type, both] : usage.messages) {
      list.push_back({{"name", game_.declared().messages[type].codec.type().name()},
                      {"sent", oneWay(both.sent)},
                      {"received", oneWay(both.received)}});
    }
    return largestFirst(std::move(list), [](const Json& item) {
      return numberAt("bytes")(item["sent"]) + numberAt("bytes")(item["received"]);
    });
  }

  [[nodiscard]] Json players() const {
    Json list = Json::array();
    for (const auto& [player, usage] : profile_.clients) {
      const auto snapshots = static_cast<double>(std::max<std::uint64_t>(usage.state.snapshots, 1));
      list.push_back({{"id", player},
                      {"sent", rate(usage.bytesSent)},
                      {"received", rate(usage.bytesReceived)},
                      {"state", rate(usage.state.pageBytes)},
                      {"messages", rate(messageBytes(usage, &ClientUsage::BothWays::sent))},
                      {"send_rate", usage.sendRate},
                      {"over_budget", rounded(static_cast<double>(usage.state.overBudget) / snapshots)}});
    }
    return largestFirst(std::move(list), numberAt("sent"));
  }

  [[nodiscard]] Json stages() const {
    Json list = Json::array();
    for (std::size_t stage = 0; stage < tickStages; ++stage)
      list.push_back(
          {{"name", name(static_cast<TickStage>(stage))}, {"ms", perTick(profile_.stages[stage])}});
    return list;
  }

  [[nodiscard]] Json systems() const {
    Json list = Json::array();
    for (const auto& [system, mean] : profile_.systems)
      list.push_back({{"name", system}, {"ms", milliseconds(mean)}});
    return largestFirst(std::move(list), numberAt("ms"));
  }

  [[nodiscard]] Json rules() const {
    Json list = Json::array();
    for (const auto& [id, rule] : profile_.rules) {
      list.push_back(ruleJson(id, rule.source));
      list.back().update({{"calls", rate(rule.calls)}, {"ms", perTick(rule.time)}});
    }
    return largestFirst(std::move(list), numberAt("ms"));
  }

  const Game& game_;
  const MatchProfile& profile_;
};

}  // namespace

void profileMatch(const Game& game, Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  allowKeys(request, {"ms", "player"});
  const auto given = request.query.find("ms");
  const std::chrono::milliseconds duration{
      given != request.query.end() ? numberFrom(given->second, "ms", longestProfileMs, shortestProfileMs)
                                   : usualProfileMs};
  const auto answer = [&game, reply, only = playerAskedFor(request)](Outcome<MatchProfile> outcome) {
    reply([&game, only, profile = std::move(outcome)] {
      return jsonResponse(ProfileJson{game, valueOrThrow(profile)}.whole(only));
    });
  };
  postOrRefuse(mailbox, Mailbox::Lane::Operator,
               [id = request.parts.at("id"), duration, answer](Host& host, Time /*now*/) {
                 host.profile(id, duration, answer);
               });
}

}  // namespace matchwood::serving
