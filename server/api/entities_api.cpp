#include <matchwood/replication/replicator.hpp>

#include "api/sight_json.hpp"
#include "api/value_json.hpp"
#include "api/world_api.hpp"
#include "api/world_tables.hpp"

namespace matchwood::serving {
namespace {

constexpr std::uint32_t maxEntitiesPerPage = 100;
// How much of collections and long strings is copied, in numbers.
constexpr std::size_t mostOnPage = 32'768;
constexpr std::size_t mostOfFieldInList = 64;
constexpr std::size_t mostOfField = 4096;

struct EntityChoice {
  Paging paging;
  SightChoice sight;
  std::optional<std::size_t> component;
  std::optional<std::uint32_t> id;
  std::optional<NetId> netId;
  std::optional<PlayerId> owner;

  [[nodiscard]] bool isOfOne() const { return id || netId; }
};

struct CopiedEntity {
  Entity entity, parent;
  NetId netId = NetId::None;
  std::vector<CopiedValue> values;
  Sighting sighting;
};

struct EntityPage {
  std::uint64_t tick = 0;
  std::size_t total = 0;
  std::vector<std::size_t> counts;  // by component
  std::vector<CopiedEntity> entities;
  std::vector<CopiedValue> state;
  std::optional<SightJson> sight;
};

Json valuesJson(const Game& game, const std::vector<CopiedValue>& values) {
  Json json = Json::object();
  for (const CopiedValue& value : values) {
    const ComponentInfo& info = game.components()[value.component];
    json[info.name()] = fieldJson({info.root, value.value.at()});
  }
  return json;
}

/// Adds the list of what is not all there, if there is any.
Json withCuts(Json json, const std::vector<CopiedValue>& values) {
  for (const CopiedValue& value : values) {
    for (const Cut& cut : value.cuts) {
      json["cut"].push_back({{"path", cut.field->path},
                             {"shown", cut.shown},
                             {"size", cut.size},
                             {"unit", cut.field->hasBytes() ? "bytes" : "items"}});
    }
  }
  return json;
}

Json entityJson(const Game& game, const CopiedEntity& copied, const std::optional<SightJson>& sight) {
  Json json{{"id", copied.entity.index()},
            {"generation", copied.entity.generation()},
            {"net_id", copied.netId != NetId::None ? Json(copied.netId) : Json()},
            {"parent", idJson(copied.parent)},
            {"components", valuesJson(game, copied.values)}};
  if (sight) json["sight"] = sight->sighting(copied.sighting);
  return withCuts(std::move(json), copied.values);
}

Json entityPageJson(const Game& game, const EntityPage& page) {
  Json counts = Json::object();
  for (std::size_t component = 0; component < page.counts.size(); ++component) {
    if (page.counts[component] > 0) counts[game.components()[component].name()] = page.counts[component];
  }
  Json entities = Json::array();
  for (const CopiedEntity& entity : page.entities) entities.push_back(entityJson(game, entity, page.sight));
  Json json{{"tick", page.tick},
            {"total", page.total},
            {"counts", std::move(counts)},
            {"entities", std::move(entities)},
            {"state", valuesJson(game, page.state)}};
  if (page.sight) json["viewer"] = page.sight->viewer();
  return withCuts(std::move(json), page.state);
}

/// Null unless it is alive.
Entity theOne(const MatchView& view, const EntityChoice& choice) {
  if (choice.netId && view.replicator == nullptr)
    throw HttpError{400, "bad_request", "A recording does not have the ids that clients saw."};
  if (choice.netId) return view.replicator->entity(*choice.netId);
  Entity found;
  view.match.world().query<>().chunks([&](std::span<const Entity> entities) {
    const auto at = std::ranges::find(entities, *choice.id, &Entity::index);
    if (at != entities.end()) found = *at;
  });
  return found;
}

/// Its row, or else a table of its own for an entity that has nothing to send.
void narrowTo(const Entity& entity, std::vector<WorldTable>& tables) {
  std::erase_if(tables,
                [&](const WorldTable& table) { return std::ranges::count(table.entities, entity) == 0; });
  if (tables.empty() && entity) tables.push_back({.entities = {&entity, 1}});
}

EntityPage copyEntities(const Game& game, const MatchView& view, const EntityChoice& choice) {
  World& world = view.match.world();
  std::vector<WorldTable> tables = tablesOf(world, game);
  EntityPage page{.tick = view.match.tick(),
                  .counts = std::vector<std::size_t>(game.components().size()),
                  .state = PageCopier{world, game, mostOnPage, mostOfField}.state()};
  if (view.outlook != nullptr) page.sight.emplace(view, choice.sight.player);
  for (const WorldTable& table : tables) {
    for (const WorldColumn& column : table.columns) page.counts[column.component] += table.entities.size();
  }
  const Entity one = choice.isOfOne() ? theOne(view, choice) : Entity{};
  if (choice.isOfOne()) narrowTo(one, tables);
  std::erase_if(tables, [&](const WorldTable& table) {
    return (choice.component && table.find(*choice.component) == nullptr) ||
           (choice.owner && table.find(ownerColumn) == nullptr);
  });
  std::function<bool(Entity)> keep;
  if (choice.isOfOne() || choice.owner || choice.sight.seen) {
    keep = [&](Entity entity) {
      return (!one || entity == one) &&
             (!choice.owner || world.get<const Owner>(entity).player == *choice.owner) &&
             choice.sight.keeps(view, entity);
    };
  }
  const RowPage rows = pageOf(tables, one ? 0 : choice.paging.offset, choice.paging.limit, keep);
  page.total = rows.total;
  PageCopier copier{world, game, mostOnPage, one ? mostOfField : mostOfFieldInList};
  for (const auto& [table, chosen] : rows.parts) {
    for (const std::size_t row : chosen) {
      const Entity entity = table->entities[row];
      page.entities.push_back({entity, world.parentOf(entity),
                               view.replicator != nullptr ? view.replicator->givenId(entity) : NetId::None,
                               copier.row(*table, row),
                               view.outlook != nullptr ? view.outlook->of(entity) : Sighting{}});
    }
  }
  return page;
}

EntityChoice entityChoiceIn(const Game& game, const HttpRequest& request) {
  allowKeys(request, {"offset", "limit", "component", "id", "net_id", "owner", "player", "seen"});
  EntityChoice choice{pagingIn(request, maxEntitiesPerPage), SightChoice{request}};
  for (const auto& [key, value] : request.query) {
    if (key == "id") choice.id = numberFrom(value, key, UINT32_MAX, 0);
    if (key == "net_id") choice.netId = NetId{numberFrom(value, key, UINT32_MAX)};
    if (key == "owner") choice.owner = PlayerId{numberFrom(value, key, UINT32_MAX)};
    if (key != "component") continue;
    choice.component = findType(game.components(), value);
    if (!choice.component) {
      throw HttpError{400, "bad_request", "\"component\" must name a component that the game replicates."};
    }
  }
  if (choice.id && choice.netId)
    throw HttpError{400, "bad_request", R"(Give "id" or "net_id", and not both.)"};
  return choice;
}

}  // namespace

WorldQuestion askForEntities(const Game& game, const HttpRequest& request) {
  const EntityChoice choice = entityChoiceIn(game, request);
  return {choice.sight.player, [&game, choice](const MatchView& view) -> Render {
            return [&game, page = copyEntities(game, view, choice)] {
              return jsonResponse(entityPageJson(game, page));
            };
          }};
}

}  // namespace matchwood::serving
