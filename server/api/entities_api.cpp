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
  std::optional<std::size_t> component;
  std::optional<std::uint32_t> id;
};

struct CopiedEntity {
  std::uint32_t index = 0;
  std::uint16_t generation = 0;
  std::vector<CopiedValue> values;
};

struct EntityPage {
  std::size_t total = 0;
  std::vector<std::size_t> counts;  // by component
  std::vector<CopiedEntity> entities;
  std::vector<CopiedValue> state;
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

Json entityJson(const Game& game, const CopiedEntity& entity) {
  return withCuts({{"id", entity.index},
                   {"generation", entity.generation},
                   {"components", valuesJson(game, entity.values)}},
                  entity.values);
}

Json entityPageJson(const Game& game, const EntityPage& page) {
  Json counts = Json::object();
  for (std::size_t component = 0; component < page.counts.size(); ++component) {
    if (page.counts[component] > 0) counts[game.components()[component].name()] = page.counts[component];
  }
  Json entities = Json::array();
  for (const CopiedEntity& entity : page.entities) entities.push_back(entityJson(game, entity));
  return withCuts({{"total", page.total},
                   {"counts", std::move(counts)},
                   {"entities", std::move(entities)},
                   {"state", valuesJson(game, page.state)}},
                  page.state);
}

/// The one row that holds that entity, or none.
std::vector<WorldRows> rowOf(const std::vector<WorldTable>& tables, std::uint32_t index) {
  for (const WorldTable& table : tables) {
    const auto row = static_cast<std::size_t>(std::ranges::find(table.entities, index, &Entity::index) -
                                              table.entities.begin());
    if (row < table.entities.size()) return {{&table, row, row + 1}};
  }
  return {};
}

EntityPage copyEntities(const Game& game, World& world, const EntityChoice& choice) {
  std::vector<WorldTable> tables = tablesOf(world, game);
  EntityPage page{.counts = std::vector<std::size_t>(game.components().size()),
                  .state = PageCopier{world, game, mostOnPage, mostOfField}.state()};
  for (const WorldTable& table : tables) {
    for (const WorldColumn& column : table.columns) page.counts[column.component] += table.entities.size();
  }
  if (choice.component) {
    std::erase_if(tables, [&](const WorldTable& table) { return table.find(*choice.component) == nullptr; });
  }
  const std::vector<WorldRows> rows =
      choice.id ? rowOf(tables, *choice.id) : pageOf(tables, choice.paging.offset, choice.paging.limit);
  page.total = choice.id ? rows.size() : countRows(tables);
  PageCopier copier{world, game, mostOnPage, choice.id ? mostOfField : mostOfFieldInList};
  for (const auto& [table, begin, end] : rows) {
    for (std::size_t row = begin; row < end; ++row) {
      const Entity entity = table->entities[row];
      page.entities.push_back({entity.index(), entity.generation(), copier.row(*table, row)});
    }
  }
  return page;
}

EntityChoice entityChoiceIn(const Game& game, const HttpRequest& request) {
  EntityChoice choice{.paging = pagingIn(request, maxEntitiesPerPage)};
  for (const auto& [key, value] : request.query) {
    if (key == "id") choice.id = numberFrom(value, key, UINT32_MAX, 0);
    if (key != "component") continue;
    choice.component = findType(game.components(), value);
    if (!choice.component) {
      throw HttpError{400, "bad_request", "\"component\" must name a component that the game replicates."};
    }
  }
  return choice;
}

}  // namespace

void listEntities(const Game& game, Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  const auto read = [&game, choice = entityChoiceIn(game, request)](World& world) {
    return copyEntities(game, world, choice);
  };
  askWorld(mailbox, request, reply, read,
           [&game](const EntityPage& page) { return entityPageJson(game, page); });
}

}  // namespace matchwood::serving
