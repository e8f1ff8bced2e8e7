#include "fields.hpp"

#include <array>
#include <deque>
#include <mutex>

namespace matchwood::c_api {
namespace {

constexpr std::size_t maxPaths = 65'536;

struct Paths {
  std::mutex mutex;
  std::deque<std::string> all;  // a handle's id counts from 1
  std::unordered_map<std::string_view, mw_field> handles;
};

/// Never destroyed, since handles never go stale.
Paths& paths() {
  static auto* const all = new Paths;
  return *all;
}

mw_field intern(std::string_view path) {
  Paths& known = paths();
  const std::scoped_lock lock{known.mutex};
  if (const auto found = known.handles.find(path); found != known.handles.end()) return found->second;
  if (known.all.size() == maxPaths) throw std::runtime_error("there are 65,536 field handles already");
  const std::string& kept = known.all.emplace_back(path);
  return known.handles[kept] = {static_cast<std::uint32_t>(known.all.size())};
}

/// By comparing whole paths, since a name may hold a dot.
void search(const Route& at, std::string_view path, std::vector<Route>& found) {
  const FieldInfo& field = *at.field;
  if (field.path == path) found.push_back(at);
  const bool hasItems = field.hasItems();
  for (std::uint32_t member = 0; member < field.children.size(); ++member) {
    if (!path.starts_with(field.children[member].path)) continue;
    Route next = at;
    next.field = &field.children[member];
    for (Route::Step& step : next.steps) step.weight *= hasItems ? field.count : 1;
    next.steps.push_back({member, hasItems ? field.count : 0});
    next.lists += hasItems ? 1 : 0;
    search(next, path, found);
  }
}

template <class Info>
std::vector<Route> routesTo(std::string_view path, const std::vector<Info>& types) {
  std::vector<Route> found;
  for (std::size_t index = 0; index < types.size(); ++index)
    search({index, &types[index], &types[index].root}, path, found);
  return found;
}

}  // namespace

mw_field knownField(std::string_view path) {
  const std::scoped_lock lock{paths().mutex};
  const auto found = paths().handles.find(path);
  return found != paths().handles.end() ? found->second : mw_field{};
}

const std::string& pathOf(mw_field field) {
  const std::scoped_lock lock{paths().mutex};
  if (field.id == 0) throw BadHandle{"the field's handle is null"};
  if (field.id > paths().all.size()) throw BadHandle{"the field's handle is not from mw_field_named"};
  return paths().all[field.id - 1];
}

std::optional<FieldView> Route::follow(FieldView from, std::uint32_t item, std::size_t done) const {
  for (const Step& step : std::span{steps}.subspan(done)) {
    const FieldInfo& info = from.info();
    from = info.kind == FieldKind::Variant ? from.held().value() : from[step.indexFor(item)];
    if (&from.info() != &info.children[step.member]) return std::nullopt;
  }
  return from;
}

FieldRef Route::reach(FieldRef root, std::uint32_t item) const {
  for (const Step& step : steps) {
    const FieldInfo& info = root.info();
    root = info.kind == FieldKind::Variant ? root.choose(info.children[step.member].name)
                                           : root[step.indexFor(item)];
  }
  return root;
}

const Route& Routes::find(const Schema& schema, Space space, mw_field field) {
  const std::uint64_t key = std::uint64_t{field.id} << 8 | static_cast<std::uint8_t>(space);
  if (const auto known = found_.find(key); known != found_.end()) return known->second;

  const std::string& path = pathOf(field);
  std::vector<Route> routes = space == Space::Components ? routesTo(path, schema.components)
                              : space == Space::Inputs   ? routesTo(path, schema.inputs)
                                                         : routesTo(path, schema.messages);
  if (routes.size() == 1) return found_[key] = std::move(routes.front());
  constexpr std::array spaces{"components", "inputs", "messages"};
  throw std::invalid_argument(std::string{"the server's "} + spaces.at(static_cast<std::size_t>(space)) +
                              (routes.empty() ? " have no \"" : " have more than one \"") + path + '"');
}

}  // namespace matchwood::c_api

mw_field mw_field_named(const char* path) {
  using namespace matchwood::c_api;
  mw_field field{};
  guarded([&] {
    field = intern(&required(path, "the path"));
    return MW_OK;
  });
  return field;
}
