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
std::uint64_t sumBits(const Cells& cells, std::uint64_t key) {
  return cells.sum([key](Entity owner, const std::byte* at) {
    Bits bits;
    std::memcpy(&bits, at, sizeof bits);
    return blend(key + owner.id(), bits);
  });
}

std::uint64_t sumMember(const Member& member, Cells cells, std::uint64_t key);

std::uint64_t sumItems(const Member& item, Entity owner, const void* items, std::size_t count,
                       std::uint64_t key) {
  std::uint64_t total = blend(key + owner.id(), count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::byte* at = static_cast<const std::byte*>(items) + index * item.size;
    total += sumMember(item, {{&owner, 1}, at, 0}, blend(key, index));
  }
  return total;
}

std::uint64_t sumMember(const Member& member, Cells cells, std::uint64_t key) {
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
      return cells.sum([key](Entity owner, const void* at) {
        return blend(key + owner.id(), checksum(*static_cast<const std::string*>(at)));
      });
    case Native::Array:
    case Native::List:
      return cells.sum([&](Entity owner, const void* at) {
        return sumItems(member.children.front(), owner, member.list ? member.list->data(at) : at,
                        member.list ? member.list->size(at) : member.arrayLength, key);
      });
    case Native::Vector:
    case Native::Quaternion:
    case Native::Struct: {
      std::uint64_t total = 0, index = 0;
      for (const Member& child : member.children) total += sumMember(child, cells, blend(key, ++index));
      return total;
    }
    default:
      if (member.size == 1) return sumBits<std::uint8_t>(cells, key);
      if (member.size == 2) return sumBits<std::uint16_t>(cells, key);
      return member.size == 4 ? sumBits<std::uint32_t>(cells, key) : sumBits<std::uint64_t>(cells, key);
  }
}

std::uint64_t sumPresence(std::span<const Entity> entities) {
  std::uint64_t total = 0;
  for (const Entity entity : entities) total += blend(1, entity.id());
  return total;
}

struct HashSink final : ValueSink {
  explicit HashSink(const Member& type) : root(&type) {}

  void take(std::span<const Entity> entities, const void* values, std::size_t stride) override {
    const Entity nobody;
    if (values && stride == 0) entities = {&nobody, 1};  // match-wide state
    const std::uint64_t members =
        values ? sumMember(*root, {entities, static_cast<const std::byte*>(values), stride}, 1) : 0;
    total += root->children.empty() ? sumPresence(entities) : members;
  }

  const Member* root;
  std::uint64_t total = 0;
};

/// The random source is hashed as a resource with one member.
const Member& randomState() {
  static const Member root{
      .name = "(random)",
      .children = {{.name = "state", .native = Native::U64, .size = sizeof(std::uint64_t)}}};
  return root;
}

}  // namespace

StateHasher::StateHasher(const GameTypes& game)
    : shapes_{shapeOf(Member{.name = "(entities)"}), shapeOf(randomState())} {
  for (const RegisteredType& type : game.registry().all()) {
    if (!type.isHashed()) continue;
    if (std::ranges::count(shapes_, type.name(), &Shape::name) > 0) {
      throw std::invalid_argument("recordings keep the name \"" + type.name() + "\" for themselves");
    }
    types_.push_back(type);
    shapes_.push_back(shapeOf(type.root));
  }
}

void StateHasher::hash(World& world, std::vector<std::uint32_t>& hashes) const {
  hashes.clear();
  std::uint64_t alive = 0;
  world.query<>().chunks([&](std::span<const Entity> entities) { alive += sumPresence(entities); });
  hashes.push_back(static_cast<std::uint32_t>(alive));

  // The state of SplitMix64, which version 1 hashed. It tells two places in the cipher's stream apart as
  // well.
  const auto [seed, draws] = world.random().state();
  const std::uint64_t state = seed.words()[0] + draws * 0x9E3779B97F4A7C15U;
  HashSink random{randomState()};
  random.take({}, &state, 0);
  hashes.push_back(static_cast<std::uint32_t>(random.total));

  for (const RegisteredType& type : types_) {
    HashSink sink{type.root};
    type.access->read(world, sink);
    hashes.push_back(static_cast<std::uint32_t>(sink.total));
  }
}

}  // namespace matchwood::recording
