#include <matchwood/protocol/record.hpp>

#include <cmath>

#include "api/sight_json.hpp"
#include "api/world_api.hpp"
#include "api/world_tables.hpp"

namespace matchwood::serving {
namespace {

constexpr std::uint32_t maxPointsPerPage = 2048;
/// Where positions are part of a large component, a page holds fewer.
constexpr std::size_t maxWordsPerPage = 16'384;

/// The fields of a component that say where its entity is.
struct MapAxes {
  const FieldInfo* parent = nullptr;  // has the numbers x, y and perhaps z
  std::uint32_t offset = 0;           // of the parent, in words
  bool named = false;                 // whether its name says that it is a position
};

/// Some entities that have the same components.
struct MapGroup {
  std::vector<std::size_t> components;
  std::size_t position = 0;  // the component that `words` holds for each
  MapAxes axes;
  std::vector<std::uint32_t> ids;
  std::vector<Word> words;
  std::vector<PlayerId> owners;
  std::vector<Sighting> sightings;
};

struct MapPage {
  std::uint64_t tick = 0;
  std::size_t total = 0;
  std::vector<MapGroup> groups;
  std::optional<SightJson> sight;
};

bool soundsLikePosition(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::any_of(std::array{"pos", "place", "locat", "transform", "translat"},
                             [&](const char* stem) { return name.find(stem) != std::string::npos; });
}

MapAxes axesOf(const FieldInfo& root) {
  const auto hasAxes = [](const FieldInfo& field) {
    const FieldInfo* x = field.find("x");
    const FieldInfo* y = field.find("y");
    return field.kind != FieldKind::Quaternion && field.kind != FieldKind::Variant && x != nullptr &&
           y != nullptr && x->isNumber() && y->isNumber();
  };
  if (hasAxes(root)) return {&root, 0, soundsLikePosition(root.name)};
  MapAxes first;
  for (const FieldInfo& field : root.children) {
    if (!hasAxes(field)) continue;
    if (soundsLikePosition(field.name)) return {&field, field.offset, true};
    if (first.parent == nullptr) first = {&field, field.offset, soundsLikePosition(root.name)};
  }
  return first;
}

/// The first with a position's name, or else the first that could be one, or null.
const WorldColumn* positionColumn(const WorldTable& table, const std::vector<MapAxes>& axes) {
  const WorldColumn* first = nullptr;
  for (const WorldColumn& column : table.columns) {
    if (axes[column.component].named) return &column;
    if (first == nullptr && axes[column.component].parent != nullptr) first = &column;
  }
  return first;
}

MapGroup copyPoints(const Game& game, const WorldRows& rows, const std::vector<MapAxes>& axes,
                    const Outlook* outlook) {
  const WorldColumn& position = *positionColumn(*rows.table, axes);
  const WorldColumn* owner = rows.table->find(ownerColumn);
  const Codec& codec = game.registry().codecOf(position.component);
  const std::size_t size = codec.type().words();
  const Member& root = game.registry().typeOf(position.component).root;
  Excerpter withoutCollections{0, 0};

  MapGroup group{.position = position.component, .axes = axes[position.component]};
  for (const WorldColumn& column : rows.table->columns) group.components.push_back(column.component);
  group.ids.reserve(rows.rows.size());
  group.words.resize(rows.rows.size() * size);
  for (const std::size_t row : rows.rows) {
    std::ranges::copy(withoutCollections.copy(root, codec, position.at(row)).value.words,
                      &group.words[group.ids.size() * size]);
    group.ids.push_back(rows.table->entities[row].index());
    if (owner != nullptr) group.owners.push_back(static_cast<const Owner*>(owner->at(row))->player);
    if (outlook != nullptr) group.sightings.push_back(outlook->of(rows.table->entities[row]));
  }
  return group;
}

MapPage copyMap(const Game& game, const MatchView& view, const std::vector<MapAxes>& axes, Paging paging,
                const SightChoice& sight) {
  std::vector<WorldTable> tables = tablesOf(view.match.world(), game);
  std::erase_if(tables, [&](const WorldTable& table) { return positionColumn(table, axes) == nullptr; });
  for (const WorldTable& table : tables) {
    const std::size_t words = game.components()[positionColumn(table, axes)->component].words();
    paging.limit = std::min(paging.limit, std::max<std::size_t>(maxWordsPerPage / words, 1));
  }
  std::function<bool(Entity)> keep;
  if (sight.seen) keep = [&](Entity entity) { return sight.keeps(view, entity); };
  const RowPage rows = pageOf(tables, paging.offset, paging.limit, keep);
  MapPage page{.tick = view.match.tick(), .total = rows.total};
  for (const WorldRows& part : rows.parts) page.groups.push_back(copyPoints(game, part, axes, view.outlook));
  if (view.outlook != nullptr) page.sight.emplace(view, sight.player);
  return page;
}

Json axisJson(const MapGroup& group, const FieldInfo& axis) {
  const std::size_t size = group.words.size() / group.ids.size();
  Json values = Json::array();
  for (std::size_t at = group.axes.offset + axis.offset; at < group.words.size(); at += size) {
    const double place = rounded(FieldView{axis, &group.words[at]}.number());
    values.push_back(std::isfinite(place) ? Json(place) : Json(nullptr));
  }
  Json json = Json::object();
  json["values"] = std::move(values);
  if (axis.kind == FieldKind::Fixed || axis.kind == FieldKind::Int) json["range"] = {axis.min, axis.max};
  return json;
}

Json mapGroupJson(const Game& game, const MapGroup& group, const std::optional<SightJson>& sight) {
  Json json{
      {"position", game.components()[group.position].name()}, {"ids", group.ids}, {"owners", group.owners}};
  for (const std::size_t component : group.components) {
    json["components"].push_back(game.components()[component].name());
  }
  for (const char* name : {"x", "y", "z"}) {
    const FieldInfo* axis = group.axes.parent->find(name);
    if (axis != nullptr && axis->isNumber()) json[name] = axisJson(group, *axis);
  }
  for (const Sighting& sighting : group.sightings) {
    json["seen"].push_back(sighting.seen());
    json["reasons"].push_back(sight->word(sighting));
    json["ages"].push_back(sight->age(sighting));
  }
  return json;
}

Json mapJson(const Game& game, const MapPage& page) {
  Json json{{"tick", page.tick}, {"total", page.total}, {"groups", Json::array()}};
  for (const MapGroup& group : page.groups) json["groups"].push_back(mapGroupJson(game, group, page.sight));
  if (page.sight) json["viewer"] = page.sight->viewer();
  return json;
}

}  // namespace

WorldQuestion askForMap(const Game& game, const HttpRequest& request) {
  allowKeys(request, {"offset", "limit", "player", "seen"});
  std::vector<MapAxes> axes;
  for (const ComponentInfo& component : game.components()) axes.push_back(axesOf(component.root));
  const SightChoice sight{request};
  return {
      sight.player,
      [&game, axes, paging = pagingIn(request, maxPointsPerPage), sight](const MatchView& view) -> Render {
        return [&game, page = copyMap(game, view, axes, paging, sight)] {
          return jsonResponse(mapJson(game, page));
        };
      }};
}

}  // namespace matchwood::serving
