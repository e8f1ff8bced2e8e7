// A part's file. tests/load_tests/fixtures has one of each version.
#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "histogram_json.hpp"
#include "part.hpp"
#include "schedule.hpp"
#include "setting.hpp"

namespace matchwood::load {
namespace {

using Json = nlohmann::json;

constexpr const char* partKind = "matchwood-load part";
constexpr int partFormat = 1;

constexpr std::array storedCauses{std::pair{"join_failures", &Totals::joinFailures},
                                  std::pair{"disconnects", &Totals::disconnects},
                                  std::pair{"message_failures", &Totals::messageFailures}};

bool isPart(const Json& json) { return json.contains("kind") && json["kind"] == partKind; }

/// Far above any run's, and low enough that no sum of them overflows.
template <class Number>
Number boundedIn(const Json& json, double least = 0, double most = 1e15) {
  const auto value = json.get<double>();
  if (!(value >= least && value <= most)) throw std::invalid_argument{"a number is out of range"};
  return static_cast<Number>(value);
}

/// It leaves out what is zero or empty.
Json stored(const Totals& totals) {
  Json json = Json::object();
  for (std::size_t index = 0; index < totals.counts.size(); ++index) {
    if (totals.counts[index] != 0) json[nameOf(static_cast<Count>(index))] = totals.counts[index];
  }
  for (std::size_t index = 0; index < totals.timings.size(); ++index) {
    const FineHistogram& values = totals.timings[index];
    if (values.count() > 0) json[nameOf(static_cast<Timing>(index))] = bucketsOf(values);
  }
  for (const auto& [name, values] : totals.custom) json["custom"][name] = bucketsOf(values);
  for (const auto& [name, causes] : storedCauses) {
    if (!(totals.*causes).empty()) json[name] = totals.*causes;
  }
  return json;
}

Totals totalsIn(const Json& json) {
  Totals totals;
  for (std::size_t index = 0; index < totals.counts.size(); ++index) {
    const Json count = json.value(nameOf(static_cast<Count>(index)), Json(0));
    totals.counts[index] = boundedIn<std::int64_t>(count, -1e15);
  }
  for (std::size_t index = 0; index < totals.timings.size(); ++index)
    totals.timings[index] = histogramOf(json.value(nameOf(static_cast<Timing>(index)), Json::array()));
  const Json custom = json.value("custom", Json::object());
  for (const auto& [name, buckets] : custom.items()) totals.custom[name] = histogramOf(buckets);
  for (const auto& [name, causes] : storedCauses) totals.*causes = json.value(name, Causes{});
  return totals;
}

Json stored(const ServerStatus& span) {
  return {{"degraded_matches", span.degradedMatches},  {"slowed_matches", span.slowedMatches},
          {"skipped_ticks", span.skippedTicks},        {"hung_matches", span.hungMatches},
          {"refused_messages", span.refusedMessages},  {"tick_lateness_ms", bucketsOf(span.latenessMs)},
          {"tick_time_ms", bucketsOf(span.tickTimeMs)}};
}

Json stored(const Slice& slice) {
  Json server = Json::object();
  for (const auto& [path, value] : slice.server) {
    if (value) server[path] = *value;
  }
  Json json{{"end", slice.end}, {"length", slice.length}, {"bots", stored(slice.recent)}, {"server", server}};
  for (const Totals& group : slice.groups) json["groups"].push_back(stored(group));
  return json;
}

Slice sliceIn(const Json& json) {
  Slice slice{boundedIn<double>(json.at("end")), boundedIn<double>(json.at("length"), 1e-9),
              totalsIn(json.at("bots"))};
  for (const Json& group : json.value("groups", Json::array())) slice.groups.push_back(totalsIn(group));
  Measures known = serverMeasures(std::nullopt);
  for (const char* path : {"matches", "server.unanswered", "so_far.skipped_ticks", "so_far.hung_matches"})
    known[path] = std::nullopt;
  for (const auto& [path, value] : json.at("server").items()) {
    if (known.contains(path)) slice.server[path] = value.get<double>();
  }
  return slice;
}

PartResult partIn(const Json& json) {
  PartResult result;
  result.part.of = boundedIn<std::size_t>(json.at("parts"), 1, maxParts);
  result.part.number = boundedIn<std::size_t>(json.at("part"), 1, static_cast<double>(result.part.of));
  json.at("terms").get_to(result.terms);
  Plan& outline = result.outline;
  json.at("name").get_to(outline.name);
  json.at("measures").get_to(outline.measures);
  json.at("thresholds").get_to(outline.thresholds);
  outline.groups.clear();
  Observations& seen = result.seen;
  for (const Json& group : json.at("groups")) {
    outline.groups.push_back({.name = group.at("name").get<std::string>()});
    seen.atStart.push_back(totalsIn(group.at("at_start")));
    seen.atEnd.push_back(totalsIn(group.at("at_end")));
  }
  checkPlan(outline);
  seen.seconds = boundedIn<double>(json.at("seconds"));
  seen.threads = boundedIn<std::size_t>(json.at("threads"));
  seen.cpuShare = boundedIn<double>(json.at("cpu_share"));
  json.at("saturated").get_to(seen.saturated);
  json.at("interrupted").get_to(seen.interrupted);
  json.at("server_failures").get_to(seen.unanswered);
  if (!json.at("server").is_null()) seen.server = countsIn(json.at("server"));
  if (json.contains("run")) seen.setting = settingIn(json.at("run"));
  for (const Json& slice : json.at("timeline")) result.slices.add(sliceIn(slice));
  return result;
}

}  // namespace

std::string textOf(const PartResult& result) {
  const auto& [part, terms, outline, seen, slices] = result;
  Json json{{"kind", partKind},
            {"format", partFormat},
            {"part", part.number},
            {"parts", part.of},
            {"terms", terms},
            {"name", outline.name},
            {"measures", outline.measures},
            {"thresholds", outline.thresholds},
            {"seconds", seen.seconds},
            {"threads", seen.threads},
            {"cpu_share", seen.cpuShare},
            {"saturated", seen.saturated},
            {"interrupted", seen.interrupted},
            {"server_failures", seen.unanswered},
            {"server", seen.server ? stored(*seen.server) : Json{}},
            {"timeline", Json::array()}};
  if (!seen.setting.started.empty()) json["run"] = jsonOfSetting(seen.setting);
  for (std::size_t group = 0; group < outline.groups.size(); ++group) {
    json["groups"].push_back({{"name", outline.groups[group].name},
                              {"at_start", stored(seen.atStart[group])},
                              {"at_end", stored(seen.atEnd[group])}});
  }
  for (const auto& [index, slice] : slices.byIndex()) json["timeline"].push_back(stored(slice));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool isPartFile(const std::string& file) {
  if (std::error_code unseen; !std::filesystem::is_regular_file(file, unseen)) return false;
  return isPart(Json::parse(std::ifstream{file}, nullptr, /*allow_exceptions=*/false));
}

PartResult readPart(const std::string& file) {
  const auto refusal = [&file](const std::string& why) { return std::invalid_argument{file + " " + why}; };
  std::ifstream text{file};
  const bool isEmpty = text.peek() == std::ifstream::traits_type::eof();
  if (!text.is_open() || text.bad()) throw refusal(fmt::format("cannot be read: {}", std::strerror(errno)));
  if (isEmpty) throw refusal("is empty: its part has not finished");
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!isPart(json)) throw refusal("is not a whole file that --part wrote");
  if (json["format"] != partFormat)
    throw refusal(fmt::format("is not of format {}, which this version reads", partFormat));
  try {
    return partIn(json);
  } catch (const std::exception& fault) {
    throw refusal(fmt::format("is damaged: {}", fault.what()));
  }
}

}  // namespace matchwood::load
