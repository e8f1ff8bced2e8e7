#include "saving/columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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
  return native == Native::List || native == Native::Array ? Kind::List : Kind::Struct;
}

bool isWhole(Kind kind) { return kind == Kind::Signed || kind == Kind::Unsigned; }

std::string wordsFor(Kind kind) {
  constexpr std::array words{"a boolean", "an integer", "an integer", "a float",
                             "a string",  "an entity",  "a list",     "a struct"};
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

template <class T>
const flatbuffers::Vector<T>& valuesOf(const flatbuffers::Vector<T>* values, std::size_t count,
                                       const std::string& path) {
  if (values == nullptr || values->size() != count)
    refuseDamaged("\"" + path + "\" has the wrong number of values");
  checkAligned(*values);
  return *values;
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

std::uint64_t checksumOf(std::span<const std::uint8_t> bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001B3U;
  return hash;
}

bool isOwned(const World& world, const RegisteredType& resource) {
  const std::vector<Resources::Key> keys = world.resources().owned();
  return std::any_of(keys.begin(), keys.end(), [&](const Resources::Key& key) {
    return key.type == resource.key && key.name == resource.boundAs;
  });
}

void refuseDamaged(const std::string& what) { throw SceneFileError{"The saved scene is damaged: " + what}; }

flatbuffers::Offset<saved::Column> ColumnWriter::write(const Member& member, const Places& places) {
  const Kind kind = kindOf(member.native);
  if (builder.GetSize() + 16 * places.size() > FLATBUFFERS_MAX_BUFFER_SIZE / 2) {
    throw std::length_error{"A saved scene cannot exceed 1 GiB"};
  }
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::vector<flatbuffers::Offset<flatbuffers::String>> texts;
  std::vector<flatbuffers::Offset<saved::Column>> children;
  Places items;
  for (const std::byte* place : places) {
    if (kind == Kind::Bool || isWhole(kind)) {
      integers.push_back(loadInteger(integerOf(member), place));
    } else if (kind == Kind::Real) {
      reals.push_back(loadFloat(member.native, place));
    } else if (kind == Kind::Text) {
      texts.push_back(builder.CreateString(*reinterpret_cast<const std::string*>(place)));
    } else if (kind == Kind::Entity) {
      const Entity entity = *reinterpret_cast<const Entity*>(place);
      integers.push_back(world.alive(entity) ? numberByIndex[entity.index()] : 0);
    } else if (kind == Kind::List) {
      const std::size_t length = member.list != nullptr ? member.list->size(place) : member.arrayLength;
      integers.push_back(static_cast<std::int64_t>(length));
      appendItems(items, member, member.list != nullptr ? member.list->data(place) : place, length);
    }
  }
  children.reserve(member.children.size());
  for (const Member& child : member.children) {
    children.push_back(write(child, kind == Kind::List ? items : placesOf(child, places)));
  }
  const auto ifAny = [](const auto& values) { return values.empty() ? nullptr : &values; };
  return saved::CreateColumnDirect(builder, member.name.c_str(), kind, ifAny(integers), ifAny(reals),
                                   ifAny(texts), ifAny(children));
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
      storeWhole(member, kind, valuesOf(column.integers(), places.size(), path)[i], places[i], path);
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
    const auto field = std::find_if(member.children.begin(), member.children.end(),
                                    [&](const Member& each) { return each.name == name; });
    if (field == member.children.end()) {
      checkRetired(childPath);
    } else {
      read(*child, *field, placesOf(*field, places), childPath);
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

Entity ColumnReader::entityNumbered(std::int64_t number, const std::string& path) const {
  if (static_cast<std::uint64_t>(number) > entities_.size())
    refuseDamaged("\"" + path + "\" refers to no entity");
  return number == 0 ? Entity{} : entities_[number - 1];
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
