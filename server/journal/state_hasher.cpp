#include "journal/state_hasher.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "journal/frames.hpp"

namespace matchwood::recording {
namespace {

constexpr std::uint64_t blend(std::uint64_t key, std::uint64_t value) {
  std::uint64_t bits = (key * 0x9E3779B97F4A7C15U + value) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 32U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 32U;
}

/// The same member of several objects: a table's rows, or one object. Summing a term for each keeps the
/// terms independent, so the processor overlaps them.
struct Cells {
  std::span<const Entity> owners;
  const std::byte* first;
  std::size_t stride;

  template <class Term>
  [[nodiscard]] std::uint64_t sum(Term term) const {
    std::uint64_t total = 0;
    for (std::size_t row = 0; row < owners.size(); ++row) total += term(owners[row], first + row * stride);
    return total;
  }
};

template <class Bits>
std::uint64_t bitsAt(const std::byte* at) {
  Bits bits;
  std::memcpy(&bits, at, sizeof bits);
  return bits;
}

/// Gives `use(read)`, where `read` takes the bits of a number of that size from an address.
template <class Use>
std::uint64_t withReader(std::size_t size, Use use) {
  if (size == 1) return use([](const std::byte* at) { return bitsAt<std::uint8_t>(at); });
  if (size == 2) return use([](const std::byte* at) { return bitsAt<std::uint16_t>(at); });
  if (size == 4) return use([](const std::byte* at) { return bitsAt<std::uint32_t>(at); });
  return use([](const std::byte* at) { return bitsAt<std::uint64_t>(at); });
}

bool isNumber(const Member& member) { return member.native <= Native::F64; }

bool isStructOfNumbers(const Member& member) {
  return (member.native == Native::Struct || member.native == Native::Vector) &&
         std::ranges::all_of(member.children, isNumber);
}

/// What `Summer::any` gives for each of a list's structs of numbers, added up a member at a time.
std::uint64_t sumStructs(const Member& item, Entity owner, const std::byte* first, std::size_t count,
                         std::uint64_t key) {
  std::uint64_t total = 0, number = 0;
  for (const Member& child : item.children) {
    ++number;
    total += withReader(child.size, [&](auto read) {
      std::uint64_t sum = 0;
      for (std::size_t index = 0; index < count; ++index) {
        const std::uint64_t bits = read(first + index * item.size + item.offset + child.offset);
        sum += blend(blend(blend(key, index), number) + owner.id(), bits);
      }
      return sum;
    });
  }
  return total;
}

/// At the speed of memory.
std::uint64_t sumBytes(const void* bytes, std::size_t size, std::uint64_t key) {
  const auto term = [&](std::size_t at, std::size_t count) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(bytes) + at, count);
    return blend(key + at, bits);
  };
  constexpr std::size_t word = sizeof(std::uint64_t);
  std::uint64_t total = blend(~key, size);
  std::size_t at = 0;
  for (; at + word <= size; at += word) total += term(at, word);
  return total + term(at, size - at);
}

/// From version 2, text and numbers of this many bytes in a row are hashed as bytes.
constexpr std::size_t leastBulkBytes = 64;

struct Summer {
  std::uint8_t version;

  [[nodiscard]] bool isBulk(std::size_t bytes) const { return version > 1 && bytes >= leastBulkBytes; }

  [[nodiscard]] std::uint64_t one(const Member& member, Entity owner, const void* at,
                                  std::uint64_t key) const {
    return any(member, {{&owner, 1}, static_cast<const std::byte*>(at), 0}, key);
  }

  [[nodiscard]] std::uint64_t items(const Member& list, Entity owner, const void* at,
                                    std::uint64_t key) const {
    const Member& item = list.children.front();
    const std::size_t count = list.list ? list.list->size(at) : list.arrayLength;
    const auto* first = static_cast<const std::byte*>(list.list ? list.list->data(at) : at);
    std::uint64_t total = blend(key + owner.id(), count);
    if (isNumber(item) && isBulk(count * item.size)) return sumBytes(first, count * item.size, total);
    if (isStructOfNumbers(item)) return total + sumStructs(item, owner, first, count, key);
    for (std::size_t index = 0; index < count; ++index)
      total += one(item, owner, first + index * item.size, blend(key, index));
    return total;
  }

  [[nodiscard]] std::uint64_t keyed(const Member& member, Entity owner, const void* at,
                                    std::uint64_t key) const {
    std::vector<const void*> listed;
    member.keyed->list(at, listed);
    std::uint64_t total = blend(key + owner.id(), listed.size());
    // An item is blended as a whole, or two keys could swap their values unnoticed.
    for (const void* item : listed) total += blend(key, one(member.children.front(), owner, item, ~key));
    return total;
  }

  [[nodiscard]] std::uint64_t any(const Member& member, Cells cells, std::uint64_t key) const {
    cells.first += member.offset;
    switch (member.native) {
      case Native::NetId:
        return 0;  // ids are given out as snapshots need them, and a replay takes none
      case Native::Entity:
        return cells.sum([key](Entity owner, const void* at) {
          const Entity target = *static_cast<const Entity*>(at);
          return blend(key + owner.id(), target ? target.id() + 1 : 0);
        });
      case Native::String:
        return cells.sum([&](Entity owner, const void* at) {
          const auto& text = *static_cast<const std::string*>(at);
          return blend(key + owner.id(),
                       isBulk(text.size()) ? sumBytes(text.data(), text.size(), key) : checksum(text));
        });
      case Native::Array:
      case Native::List:
      case Native::Optional:
        return cells.sum([&](Entity owner, const void* at) { return items(member, owner, at, key); });
      case Native::Set:
      case Native::Map:
        return cells.sum([&](Entity owner, const void* at) { return keyed(member, owner, at, key); });
      case Native::Variant:
        return cells.sum([&](Entity owner, const void* at) {
          const auto [index, held] = member.variant->held(at);
          return blend(key + owner.id(), index) + one(member.children[index], owner, held, blend(key, index));
        });
      case Native::Vector:
      case Native::Quaternion:
      case Native::Grid:
      case Native::Struct: {
        std::uint64_t total = 0, index = 0;
        for (const Member& child : member.children) total += any(child, cells, blend(key, ++index));
        return total;
      }
      default:
        return withReader(member.size, [&](auto read) {
          return cells.sum(
              [&](Entity owner, const std::byte* at) { return blend(key + owner.id(), read(at)); });
        });
    }
  }
};

std::uint64_t sumPresence(std::span<const Entity> entities) {
  std::uint64_t total = 0;
  for (const Entity entity : entities) total += blend(1, entity.id());
  return total;
}

std::uint64_t sumValues(const Member& root, Summer summer, std::span<const Entity> entities,
                        const void* values, std::size_t stride) {
  const Entity nobody;
  if (values && stride == 0) entities = {&nobody, 1};  // match-wide state
  if (root.children.empty()) return sumPresence(entities);
  return values ? summer.any(root, {entities, static_cast<const std::byte*>(values), stride}, 1) : 0;
}

struct HashSink final : ValueSink {
  HashSink(const World& of, const RegisteredType& its, std::uint32_t number, Summer with, HashMemo& known)
      : world(of), type(its), part(number), summer(with), memo(known) {}

  void take(std::span<const Entity> entities, const void* values, std::size_t stride) override {
    const auto sum = [&] { return sumValues(type.root, summer, entities, values, stride); };
    total += type.isResource
                 ? sum()
                 : memo.recall(world, part, static_cast<const ComponentType*>(type.key), entities, sum);
  }

  const World& world;
  const RegisteredType& type;
  std::uint32_t part;
  Summer summer;
  HashMemo& memo;
  std::uint64_t total = 0;
};

/// The random source is hashed as a resource with one member.
const Member& randomState() {
  static const Member root{
      .name = "(random)",
      .children = {{.name = "state", .native = Native::U64, .size = sizeof(std::uint64_t)}}};
  return root;
}

/// The entities, and the random source.
constexpr std::uint32_t partsBeforeTypes = 2;

}  // namespace

StateHasher::StateHasher(const GameTypes& game, std::uint8_t version)
    : shapes_{shapeOf(Member{.name = "(entities)"}), shapeOf(randomState())}, version_(version) {
  for (const RegisteredType& type : game.registry().all()) {
    if (!type.isHashed()) continue;
    if (std::ranges::count(std::span{shapes_}.first(partsBeforeTypes), type.name(), &Shape::name) > 0) {
      throw std::invalid_argument("recordings keep the name \"" + type.name() + "\" for themselves");
    }
    const auto part = static_cast<std::uint32_t>(shapes_.size());
    if (type.isResource) {
      resourceParts_.push_back(part);
    } else {
      componentParts_.emplace(type.key, part);
    }
    types_.push_back(type);
    shapes_.push_back(shapeOf(type.root));
  }
}

void StateHasher::hash(World& world, PartHashes& hashes, HashMemo& memo) const {
  hashes.assign({{0, 0}, {1, 0}});
  for (const std::uint32_t part : resourceParts_) hashes.push_back({part, 0});
  std::uint64_t alive = 0;
  world.query<>().chunks([&](std::span<const Entity> entities) {
    alive += memo.recall(world, 0, nullptr, entities, [&] { return sumPresence(entities); });
    for (const ComponentType* type : world.componentsOf(entities.front())) {
      for (auto [entry, end] = componentParts_.equal_range(type); entry != end; ++entry) {
        const auto place = std::ranges::lower_bound(hashes, entry->second, {}, &PartHash::part);
        if (place == hashes.end() || place->part != entry->second) hashes.insert(place, {entry->second, 0});
      }
    }
  });
  hashes[0].value = static_cast<std::uint32_t>(alive);

  // The state of SplitMix64, which version 1 hashed. It tells two places in the cipher's stream apart as
  // well.
  const auto [seed, draws] = world.random().state();
  const std::uint64_t state = seed.words()[0] + draws * 0x9E3779B97F4A7C15U;
  hashes[1].value = static_cast<std::uint32_t>(sumValues(randomState(), {version_}, {}, &state, 0));

  for (PartHash& hash : std::span{hashes}.subspan(partsBeforeTypes)) {
    const RegisteredType& type = types_[hash.part - partsBeforeTypes];
    HashSink sink{world, type, hash.part, {version_}, memo};
    type.access->read(world, sink);
    hash.value = static_cast<std::uint32_t>(sink.total);
  }
  std::erase_if(hashes, [](const PartHash& hash) { return hash.value == 0; });
}

}  // namespace matchwood::recording
