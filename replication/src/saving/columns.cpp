#include "saving/columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "matchwood/protocol/native.hpp"

namespace matchwood::saving {
namespace {

using saved::Kind;

Kind kindOf(Native native) {
  if (native == Native::Bool) return Kind::Bool;
  if (native == Native::NetId) return Kind::Unsigned;
  if (isInteger(native)) {
    return withInteger(
        native, [](auto zero) { return std::is_signed_v<decltype(zero)> ? Kind::Signed : Kind::Unsigned; });
  }
  if (isFloat(native)) return Kind::Real;
  if (native == Native::String) return Kind::Text;
  if (native == Native::Entity) return Kind::Entity;
  if (native == Native::Variant) return Kind::Variant;
  const bool hasItems = native == Native::List || native == Native::Array || native == Native::Optional ||
                        native == Native::Set || native == Native::Map;
  return hasItems ? Kind::List : Kind::Struct;
}

bool isWhole(Kind kind) { return kind == Kind::Signed || kind == Kind::Unsigned; }

std::string wordsFor(Kind kind) {
  constexpr std::array words{"a boolean", "an integer", "an integer", "a float",  "a string",
                             "an entity", "a list",     "a struct",   "a variant"};
  return words.at(static_cast<std::size_t>(kind));
}

Native integerOf(const Member& member) {
  return member.native == Native::NetId ? Native::U32 : member.native;
}

Places placesOf(const Member& child, Places parents) {
  for (std::byte*& place : parents) place += child.offset;
  return parents;
}

void appendItems(Places& items, const Member& list, const void* first, std::size_t count) {
  auto* start = static_cast<std::byte*>(const_cast<void*>(first));
  for (std::size_t i = 0; i < count; ++i) items.push_back(start + i * list.children.front().size);
}

/// Appends where a collection's items are, and gives their number.
std::size_t listItems(Places& items, const Member& member, const std::byte* place) {
  if (member.keyed == nullptr) {
    const std::size_t length = member.list != nullptr ? member.list->size(place) : member.arrayLength;
    appendItems(items, member, member.list != nullptr ? member.list->data(place) : place, length);
    return length;
  }
  std::vector<const void*> listed;
  member.keyed->list(place, listed);
  for (const void* item : listed) appendItems(items, member, item, 1);
  return listed.size();
}

bool holdsEntity(const Member& member) {
  return member.native == Native::Entity || std::ranges::any_of(member.children, holdsEntity);
}

const Member* childNamed(const Member& member, const std::string& name) {
  const auto found = std::ranges::find(member.children, name, &Member::name);
  return found != member.children.end() ? &*found : nullptr;
}

template <class T>
const flatbuffers::Vector<T>& valuesOf(const flatbuffers::Vector<T>* values, std::size_t count,
                                       const std::string& path) {
  if (values == nullptr || values->size() != count)
    refuseDamaged("\"" + path + "\" has the wrong number of values");
  checkAligned(*values);
  return *values;
}

/// One of a column's `count` booleans or integers.
std::int64_t wholeAt(const saved::Column& column, std::size_t index, std::size_t count,
                     const std::string& path) {
  if (column.narrow() == nullptr) return valuesOf(column.integers(), count, path)[index];
  const std::size_t size = column.narrow()->size();
  const std::size_t width = size == count ? 1 : size == 2 * count ? 2 : 4;
  const std::uint8_t* bytes = valuesOf(column.narrow(), width * count, path).data() + width * index;
  std::int64_t value = 0;
  for (std::size_t byte = 0; byte < width; ++byte) value |= std::int64_t{bytes[byte]} << (8 * byte);
  const bool isNegative = column.kind() == Kind::Signed && bytes[width - 1] >= 0x80;
  return isNegative ? value - (std::int64_t{1} << (8 * width)) : value;
}

[[noreturn]] void refuseValue(const std::string& path, const std::string& value) {
  throw SceneFileError{"The saved scene has " + value + " in \"" + path +
                       "\", which does not fit that field"};
}

void storeWhole(const Member& member, Kind saved, std::int64_t value, void* place, const std::string& path) {
  const Native native = integerOf(member);
  storeInteger(native, value, place);
  // A negative bit pattern means one thing when signed and another when not.
  if (loadInteger(native, place) != value || (value < 0 && saved != kindOf(native))) {
    refuseValue(path, saved == Kind::Signed ? std::to_string(value)
                                            : std::to_string(static_cast<std::uint64_t>(value)));
  }
}

void storeReal(const Member& member, double value, void* place, const std::string& path) {
  if (member.native == Native::F32 && std::isfinite(value) &&
      std::abs(value) > std::numeric_limits<float>::max()) {
    refuseValue(path, "a number beyond the range of a float");
  }
  storeFloat(member.native, value, place);
}

}  // namespace

bool isOwned(const World& world, const RegisteredType& resource) {
  const std::vector<Resources::Key> keys = world.resources().owned();
  return std::any_of(keys.begin(), keys.end(), [&](const Resources::Key& key) {
    return key.type == resource.key && key.name == resource.boundAs;
  });
}

flatbuffers::Offset<saved::Column> ColumnWriter::write(const Member& member, const Places& places) {
  const Kind kind = kindOf(member.native);
  if (builder.GetSize() + 16 * places.size() > FLATBUFFERS_MAX_BUFFER_SIZE / 2) {
    throw std::length_error{"A saved scene cannot exceed 1 GiB"};
  }
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::vector<flatbuffers::Offset<flatbuffers::String>> texts;
  std::vector<flatbuffers::Offset<saved::Column>> children;
  std::vector<std::uint8_t> narrow;
  std::vector<Places> contents(member.children.size());
  for (const std::byte* place : places) {
    if (kind == Kind::Bool || isWhole(kind)) {
      const std::int64_t value = loadInteger(integerOf(member), place);
      if (member.size == sizeof value) integers.push_back(value);
      for (std::size_t byte = 0; byte < member.size % sizeof value; ++byte)
        narrow.push_back(static_cast<std::uint8_t>(value >> (8 * byte)));
    } else if (kind == Kind::Real) {
      reals.push_back(loadFloat(member.native, place));
    } else if (kind == Kind::Text) {
      texts.push_back(builder.CreateString(*reinterpret_cast<const std::string*>(place)));
    } else if (kind == Kind::Entity) {
      integers.push_back(numberOf(*reinterpret_cast<const Entity*>(place)));
    } else if (kind == Kind::List) {
      integers.push_back(static_cast<std::int64_t>(listItems(contents.front(), member, place)));
    } else if (kind == Kind::Variant) {
      const auto [index, held] = member.variant->held(place);
      integers.push_back(static_cast<std::int64_t>(index));
      contents[index].push_back(static_cast<std::byte*>(const_cast<void*>(held)));
    }
  }
  children.reserve(member.children.size());
  for (std::size_t index = 0; index < member.children.size(); ++index) {
    const Member& child = member.children[index];
    if (kind == Kind::Struct) contents[index] = placesOf(child, places);
    children.push_back(write(child, std::exchange(contents[index], {})));
  }
  const auto ifAny = [](const auto& values) { return values.empty() ? nullptr : &values; };
  return saved::CreateColumnDirect(builder, member.name.c_str(), kind, ifAny(integers), ifAny(reals),
                                   ifAny(texts), ifAny(children), ifAny(narrow));
}

void ColumnReader::read(const saved::Column& column, const Member& member, const Places& places,
                        const std::string& path) {
  const Kind kind = column.kind();
  if (kind > Kind::MAX) refuseDamaged("\"" + path + "\" is of no known kind");
  if (places.empty()) return;
  if (const Kind wanted = kindOf(member.native); kind != wanted && !(isWhole(kind) && isWhole(wanted))) {
    throw SceneFileError{"\"" + path + "\" is " + wordsFor(kind) + " in the saved scene, but " +
                         wordsFor(wanted) + " in the game"};
  }
  if (kind == Kind::Struct) return readStruct(column, member, places, path);
  if (kind == Kind::Variant) return readVariant(column, member, places, path);
  if (member.keyed != nullptr) return readKeyed(column, member, places, path);
  if (kind == Kind::List) return readList(column, member, places, path);

  for (flatbuffers::uoffset_t i = 0; i < places.size(); ++i) {
    if (kind == Kind::Real) {
      storeReal(member, valuesOf(column.reals(), places.size(), path)[i], places[i], path);
    } else if (kind == Kind::Text) {
      const flatbuffers::String& text = *valuesOf(column.texts(), places.size(), path)[i];
      spend(text.size());
      reinterpret_cast<std::string*>(places[i])->assign(text.c_str(), text.size());
    } else if (kind == Kind::Entity) {
      *reinterpret_cast<Entity*>(places[i]) =
          entityNumbered(valuesOf(column.integers(), places.size(), path)[i], path);
    } else {
      storeWhole(member, kind, wholeAt(column, i, places.size(), path), places[i], path);
    }
  }
}

void ColumnReader::readStruct(const saved::Column& column, const Member& member, const Places& places,
                              const std::string& path) {
  if (column.children() == nullptr) return;
  std::set<std::string> seen;
  for (const saved::Column* child : *column.children()) {
    const std::string name = child->name()->str();
    const std::string childPath = std::string{path}.append(".").append(name);
    if (!seen.insert(name).second) refuseDamaged("it has \"" + childPath + "\" twice");
    if (const Member* field = childNamed(member, name)) {
      read(*child, *field, placesOf(*field, places), childPath);
    } else {
      checkRetired(childPath);
    }
  }
}

void ColumnReader::readList(const saved::Column& column, const Member& member, const Places& places,
                            const std::string& path) {
  const auto& lengths = valuesOf(column.integers(), places.size(), path);
  Places items;
  for (flatbuffers::uoffset_t i = 0; i < places.size(); ++i) {
    const auto length = static_cast<std::size_t>(lengths[i]);
    spend(length);
    if (member.native == Native::Optional && length > 1) refuseValue(path, std::to_string(length) + " items");
    if (member.list != nullptr) {
      member.list->resize(places[i], 0);
      appendItems(items, member, member.list->resize(places[i], length), length);
    } else {
      if (length > member.arrayLength) refuseValue(path, std::to_string(length) + " items");
      appendItems(items, member, places[i], length);
    }
  }
  read(*valuesOf(column.children(), 1, path)[0], member.children.front(), items, path);
}

void ColumnReader::readKeyed(const saved::Column& column, const Member& member, const Places& places,
                             const std::string& path) {
  const auto& lengths = valuesOf(column.integers(), places.size(), path);
  std::size_t total = 0;
  for (const std::int64_t length : lengths) {
    spend(static_cast<std::size_t>(length));
    total += static_cast<std::size_t>(length);
  }
  const Member& item = member.children.front();
  const std::shared_ptr<void> staged = member.keyed->makeItems(total);
  Places items;
  appendItems(items, member, staged.get(), total);
  read(*valuesOf(column.children(), 1, path)[0], item, items, path);

  // Entities that were dead all come back null, and so do all others in a trial.
  const bool keysMayRepeat = holdsEntity(member.native == Native::Map ? item.children.front() : item);
  auto* next = static_cast<std::byte*>(staged.get());
  for (flatbuffers::uoffset_t i = 0; i < places.size(); ++i) {
    const auto length = static_cast<std::size_t>(lengths[i]);
    member.keyed->assign(places[i], next, length);
    if (!keysMayRepeat && member.keyed->size(places[i]) != length) refuseValue(path, "the same key twice");
    next += length * item.size;
  }
}

void ColumnReader::readVariant(const saved::Column& column, const Member& member, const Places& places,
                               const std::string& path) {
  const auto& choices = valuesOf(column.integers(), places.size(), path);
  std::map<std::uint64_t, Places> holders;
  for (flatbuffers::uoffset_t i = 0; i < places.size(); ++i) holders[choices[i]].push_back(places[i]);
  for (auto& [choice, held] : holders) {
    if (column.children() == nullptr || choice >= column.children()->size())
      refuseDamaged("\"" + path + "\" holds none of its alternatives");
    const saved::Column& child = *column.children()->Get(static_cast<flatbuffers::uoffset_t>(choice));
    const std::string childPath = std::string{path}.append(".").append(child.name()->str());
    const Member* alternative = childNamed(member, child.name()->str());
    if (alternative == nullptr) {
      checkRetired(childPath);
      continue;
    }
    for (std::byte*& place : held)
      place = static_cast<std::byte*>(member.variant->choose(place, alternative - member.children.data()));
    read(child, *alternative, held, childPath);
  }
}

Entity ColumnReader::entityNumbered(std::int64_t number, const std::string& path) const {
  const std::optional<Entity> entity = entityOf_(static_cast<std::uint64_t>(number));
  if (!entity) refuseDamaged("\"" + path + "\" refers to no entity");
  return *entity;
}

void ColumnReader::checkRetired(const std::string& path) const {
  if (retired_.contains(path)) return;
  throw SceneFileError{"The saved scene has \"" + path +
                       "\", which the game does not declare. Declare it, or drop it with retire()"};
}

void ColumnReader::spend(std::size_t amount) {
  if (amount > budget_) refuseDamaged("it claims more data than it holds");
  budget_ -= amount;
}

}  // namespace matchwood::saving
