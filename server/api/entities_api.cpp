#include <matchwood/protocol/record.hpp>

#include <cmath>

#include "api/world_api.hpp"
#include "api/world_tables.hpp"

namespace matchwood::serving {
namespace {

constexpr std::uint32_t maxEntitiesPerPage = 100;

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

Json referenceJson(NetId id) {
  const auto word = static_cast<Word>(id);
  if (id == NetId::None) return nullptr;
  return word >= copiedHandleBase ? Json{{"entity", word - copiedHandleBase}} : Json{{"net_id", word}};
}

/// What JSON's numbers cannot hold exactly goes as text.
Json fieldJson(const FieldView& field) {
  switch (field.info().kind) {
    case FieldKind::Bool:
      return field.boolean();
    case FieldKind::Int:
      return field.info().labels.empty() ? Json(field.integer()) : Json(field.text());
    case FieldKind::Int64:
      return std::to_string(field.integer());
    case FieldKind::UInt64:
      return std::to_string(static_cast<std::uint64_t>(field.integer()));
    case FieldKind::Fixed:
    case FieldKind::Float32:
    case FieldKind::Float64:
    case FieldKind::Angle:
      return std::isfinite(field.number()) ? Json(field.number()) : Json(std::to_string(field.number()));
    case FieldKind::Entity:
      return referenceJson(field.entity());
    case FieldKind::String:
      return field.text();
    case FieldKind::Quaternion: {
      const Quat turn = field.quaternion();
      return {{"x", turn.x}, {"y", turn.y}, {"z", turn.z}, {"w", turn.w}};
    }
    case FieldKind::Array:
    case FieldKind::List: {
      Json items = Json::array();
      for (std::size_t item = 0; item < field.size(); ++item) items.push_back(fieldJson(field[item]));
      return items;
    }
    case FieldKind::Vector:
    case FieldKind::Struct:
      break;
  }
  Json members = Json::object();
  for (std::size_t at = 0; at < field.size(); ++at) members[field[at].info().name] = fieldJson(field[at]);
  return members;
}

Json valuesJson(const Game& game, const std::vector<CopiedValue>& values) {
  Json json = Json::object();
  for (const CopiedValue& value : values) {
    const ComponentInfo& info = game.components()[value.component];
    json[info.name()] = fieldJson({info.root, value.value.at()});
  }
  return json;
}

Json entityJson(const Game& game, const CopiedEntity& entity) {
  return {{"id", entity.index},
          {"generation", entity.generation},
          {"components", valuesJson(game, entity.values)}};
}

Json entityPageJson(const Game& game, const EntityPage& page) {
  Json counts = Json::object();
  for (std::size_t component = 0; component < page.counts.size(); ++component) {
    if (page.counts[component] > 0) counts[game.components()[component].name()] = page.counts[component];
  }
  Json entities = Json::array();
  for (const CopiedEntity& entity : page.entities) entities.push_back(entityJson(game, entity));
  return {{"total", page.total},
          {"counts", std::move(counts)},
          {"entities", std::move(entities)},
          {"state", valuesJson(game, page.state)}};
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
                  .state = copyState(world, game)};
  for (const WorldTable& table : tables) {
    for (const WorldColumn& column : table.columns) page.counts[column.component] += table.entities.size();
  }
  if (choice.component) {
    std::erase_if(tables, [&](const WorldTable& table) { return table.find(*choice.component) == nullptr; });
  }
  const std::vector<WorldRows> rows =
      choice.id ? rowOf(tables, *choice.id) : pageOf(tables, choice.paging.offset, choice.paging.limit);
  page.total = choice.id ? rows.size() : countRows(tables);
  for (const auto& [table, begin, end] : rows) {
    for (std::size_t row = begin; row < end; ++row) {
      const Entity entity = table->entities[row];
      page.entities.push_back({entity.index(), entity.generation(), copyRow(world, game, *table, row)});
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
