#include <fmt/format.h>

#include <algorithm>
#include <matchwood/support/toml_file.hpp>
#include <sstream>

#include "schedule.hpp"
#include "totals.hpp"

namespace matchwood::load {
namespace {

constexpr int scenarioFormat = 1;
constexpr ValueRange periodSeconds{.least = 0.001};

std::vector<std::string> readCredentials(const TomlEntry& entry, const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / entry.text();
  std::istringstream lines;
  try {
    lines.str(readTextFile(file));
  } catch (const std::invalid_argument& fault) {
    entry.fail(fault.what());
  }
  std::vector<std::string> credentials;
  for (std::string line; std::getline(lines >> std::ws, line);)
    credentials.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  if (credentials.empty()) entry.fail(file.string() + " holds no credentials");
  return credentials;
}

Properties readProperties(const TomlEntry& table) {
  Properties properties;
  for (const TomlEntry& entry : table.members()) properties[entry.key()] = entry.scalar();
  return properties;
}

void readJoin(const TomlEntry& table, JoinOptions& join) {
  if (const auto entry = table.find("match")) join.match = entry->text();
  if (const auto entry = table.find("match_id")) join.matchId = entry->text();
  if (const auto entry = table.find("code")) join.code = entry->text();
  if (const auto entry = table.find("mode"))
    join.mode = static_cast<JoinMode>(entry->choice({"join_or_create", "join", "create"}));
  if (const auto entry = table.find("private")) join.isPrivate = entry->boolean();
  if (const auto entry = table.find("spectate")) join.spectate = entry->boolean();
  if (const auto entry = table.find("options")) join.options = readProperties(*entry);
  if (const auto entry = table.find("profile")) join.profile = readProperties(*entry);
  if (const auto entry = table.find("player_name")) join.name = entry->text();
  if (const auto entry = table.find("credentials")) join.credentials = entry->text();
  if (const auto entry = table.find("transport"))
    join.transport = static_cast<TransportKind>(entry->choice({"udp", "ws"}));
  JoinOptions whole = join;
  if ((whole.match + whole.matchId + whole.code).empty()) whole.match = "any";  // the server will name it
  if (const Outcome<> valid = check(whole); !valid) table.fail(valid.error().message);
}

transport::LinkConditions readLink(const TomlEntry& table) {
  table.allow({"rtt", "jitter", "loss", "duplication", "reordering"});
  transport::LinkConditions link;
  if (const auto entry = table.find("rtt")) link.delay = entry->duration() / 2;
  if (const auto entry = table.find("jitter")) link.jitter = entry->duration();
  if (const auto entry = table.find("loss")) link.loss = entry->share();
  if (const auto entry = table.find("duplication")) link.duplication = entry->share();
  if (const auto entry = table.find("reordering")) link.reordering = entry->share();
  return link;
}

Churn readChurn(const TomlEntry& table) {
  table.allow({"leave_after", "drop_after", "away"});
  Churn churn;
  if (const auto entry = table.find("leave_after")) churn.leaveAfter = entry->duration(periodSeconds);
  if (const auto entry = table.find("drop_after")) churn.dropAfter = entry->duration(periodSeconds);
  if (const auto entry = table.find("away")) churn.away = entry->duration();
  return churn;
}

FieldPattern readPattern(const TomlEntry& field, const std::string& path) {
  FieldPattern pattern{.path = path, .origin = field.origin()};
  if (field.node().is_string()) {
    pattern.value = field.text();
  } else if (field.node().is_boolean()) {
    pattern.value = field.boolean() ? 1.0 : 0.0;
  } else if (!field.node().is_table()) {
    pattern.value = field.number({-1e15, 1e15});
  } else {
    field.allow({"pattern", "period", "share"});
    pattern.kind =
        static_cast<FieldPattern::Kind>(1 + field.at("pattern").choice({"random", "sweep", "pulse"}));
    if (const auto entry = field.find("period")) pattern.period = entry->duration(periodSeconds);
    if (const auto entry = field.find("share")) {
      if (pattern.kind != FieldPattern::Kind::Pulse) entry->fail("only a pulse has a share");
      pattern.share = entry->share();
    }
  }
  return pattern;
}

void readFields(const TomlEntry& field, const std::string& path, std::vector<FieldPattern>& patterns) {
  const std::string prefix = path.empty() ? "" : path + ".";
  if (path.empty() || (field.node().is_table() && !field.find("pattern"))) {
    for (const TomlEntry& member : field.members()) readFields(member, prefix + member.key(), patterns);
  } else if (field.node().is_array()) {
    std::size_t index = 0;
    for (const TomlEntry& item : field.items()) readFields(item, prefix + std::to_string(index++), patterns);
  } else {
    patterns.push_back(readPattern(field, path));
  }
}

MessagePattern readMessage(const TomlEntry& table) {
  table.allow({"name", "every", "fields"});
  MessagePattern message{.name = table.at("name").text(),
                         .every = table.at("every").duration(periodSeconds),
                         .origin = table.at("name").origin()};
  if (const auto entry = table.find("fields")) readFields(*entry, "", message.fields);
  return message;
}

Group readGroup(const TomlEntry& table, const Plan& plan, const std::filesystem::path& folder) {
  table.allow({"name", "weight", "match", "match_id", "code", "mode", "private", "spectate", "options",
               "profile", "player_name", "credentials", "credentials_file", "transport", "link", "input",
               "messages", "churn", "bot"});
  Group group{.name = fmt::format("group{}", plan.groups.size() + 1)};
  if (const auto entry = table.find("name")) {
    group.name = entry->text();
    if (!isPlainName(group.name)) entry->mustBe("a letter, and then letters, digits, _ and -");
    if (std::ranges::count(plan.groups, group.name, &Group::name) > 0)
      entry->fail("another group has this name");
  }
  if (const auto entry = table.find("weight")) group.weight = entry->number({0.001, 1e6});
  readJoin(table, group.join);
  if (const auto entry = table.find("credentials_file")) {
    if (table.find("credentials")) entry->fail("give credentials or credentials_file, not both");
    group.credentials = readCredentials(*entry, folder);
  }
  if (const auto entry = table.find("link")) group.link = readLink(*entry);
  if (const auto entry = table.find("input")) readFields(*entry, "", group.input);
  if (const auto entry = table.find("churn")) group.churn = readChurn(*entry);
  if (const auto entry = table.find("messages")) {
    for (const TomlEntry& item : entry->items()) group.messages.push_back(readMessage(item));
  }
  if (const auto entry = table.find("bot")) {
    group.bot = entry->text();
    if (!plan.bots.contains(group.bot))
      entry->fail(fmt::format("this program has no bot called {:?}", group.bot));
  }
  return group;
}

void readStages(const TomlEntry& list, Plan& plan) {
  plan.stages.clear();
  std::size_t clients = 0;
  for (const TomlEntry& table : list.items()) {
    table.allow({"ramp", "hold", "spike", "to"});
    const std::optional<TomlEntry> ramp = table.find("ramp"), hold = table.find("hold"),
                                   spike = table.find("spike");
    if (table.members().size() != (hold ? 1U : 2U) || !(hold || (table.find("to") && (ramp || spike))))
      table.fail(R"(a stage is {ramp = "10s", to = 100}, {hold = "10s"} or {spike = "10s", to = 100})");
    if (hold) {
      plan.stages.push_back({hold->duration(), clients});
      continue;
    }
    const auto to = static_cast<std::size_t>(table.at("to").wholeNumber({0, maxClients}));
    if (ramp) {
      plan.stages.push_back({ramp->duration(), clients = to});
    } else {
      plan.stages.insert(plan.stages.end(), {{{}, to}, {spike->duration(), to}, {{}, clients}});
    }
  }
  if (plan.stages.empty() || plan.peak() == 0) list.fail("the stages never have a bot: start with a ramp");
  if (plan.length().count() == 0) list.fail("the stages take no time: add a hold");
}

void readSize(const TomlEntry& root, Plan& plan) {
  const std::optional<TomlEntry> stages = root.find("stages");
  for (const char* key : {"clients", "duration", "join_rate"}) {
    if (stages && root.find(key)) root.at(key).fail(fmt::format("{} cannot be given beside stages", key));
  }
  if (stages) readStages(*stages, plan);
  if (const auto entry = root.find("clients")) plan.setPeak(entry->wholeNumber({1, maxClients}));
  if (const auto entry = root.find("duration")) plan.setLength(entry->duration());
  if (const auto entry = root.find("join_rate")) plan.joinsPerSecond = entry->number({0.001, 1e9});
}

void readThresholds(const TomlEntry& list, Plan& plan) {
  const Measures known = knownMeasures(plan);
  for (const TomlEntry& item : list.items()) {
    const std::string text = item.text();
    try {
      plan.thresholds.push_back(Threshold{text, known}.text());
    } catch (const std::invalid_argument& fault) {
      item.fail(fault.what());
    }
  }
}

}  // namespace

Plan readScenario(const std::string& file, Plan defaults) {
  const TomlFile scenario{file, "a scenario", scenarioFormat};
  const TomlEntry& root = scenario.root();
  const std::filesystem::path path{file};
  if (!root.find("format")) root.fail(fmt::format("a scenario starts with format = {}", scenarioFormat));
  root.allow({"format", "name", "url", "clients", "duration", "join_rate", "stages", "verify", "seed",
              "thresholds", "groups"});

  Plan plan = std::move(defaults);
  plan.name = root.find("name") ? root.at("name").text() : path.stem().string();
  if (const auto entry = root.find("url")) plan.url = entry->text();
  if (const auto entry = root.find("verify")) plan.verify = entry->share();
  if (const auto entry = root.find("seed")) plan.seed = entry->wholeNumber({0, UINT32_MAX});
  readSize(root, plan);
  if (const auto entry = root.find("groups")) {
    plan.groups.clear();
    for (const TomlEntry& item : entry->items())
      plan.groups.push_back(readGroup(item, plan, path.parent_path()));
    if (plan.groups.empty()) entry->mustBe("a list of at least one group");
  }
  if (const auto entry = root.find("thresholds")) readThresholds(*entry, plan);
  return plan;
}

}  // namespace matchwood::load
