#include "matchwood/replication/archive.hpp"

#include <algorithm>
#include <cstring>

#include "saving/columns.hpp"

namespace matchwood::saving {
namespace {

// A handle is stored as its id, below a number for its world.
constexpr unsigned worldShift = 48;
constexpr std::uint64_t noSuchWorld = (std::uint64_t{1} << 48U) - 1;

std::array<std::uint64_t, 4> worldsOf(HomeWorlds home) { return {0, home.scene, home.root, noSuchWorld}; }

std::int64_t numberOfHandle(HomeWorlds home, Entity entity) {
  const auto worlds = worldsOf(home);
  const std::int64_t world =
      std::find(worlds.begin(), worlds.end() - 1, entity.registryId()) - worlds.begin();
  return world << worldShift | static_cast<std::int64_t>(entity.id());
}

std::optional<Entity> handleOfNumber(HomeWorlds home, std::uint64_t number) {
  const auto worlds = worldsOf(home);
  if (number >> worldShift >= worlds.size()) return std::nullopt;
  return Entity{worlds[number >> worldShift], static_cast<std::uint32_t>(number),
                static_cast<std::uint16_t>(number >> 32U)};
}

bool isScalar(const Member& member) { return member.native <= Native::Entity; }
bool hasValues(const RegisteredType* type) {
  return type->root.native != Native::Struct || !type->root.children.empty();
}

void copyDeclared(const Member& member, const void* from, void* to);

void copyItems(const Member& item, const void* from, void* to, std::size_t count) {
  if (isScalar(item) && count > 0) {
    std::memcpy(to, from, count * item.size);
    return;
  }
  for (std::size_t at = 0; at < count * item.size; at += item.size)
    copyDeclared(item, static_cast<const std::byte*>(from) + at, static_cast<std::byte*>(to) + at);
}

/// Not by the type's own copy, which it may lack, and which would share what it points to with the game.
void copyDeclared(const Member& member, const void* from, void* to) {
  if (isScalar(member)) {
    std::memcpy(to, from, member.size);
  } else if (member.native == Native::String) {
    *static_cast<std::string*>(to) = *static_cast<const std::string*>(from);
  } else if (member.native == Native::Array) {
    copyItems(member.children.front(), from, to, member.arrayLength);
  } else if (member.list != nullptr) {
    const std::size_t count = member.list->size(from);
    copyItems(member.children.front(), member.list->data(from), member.list->resize(to, count), count);
  } else if (member.keyed != nullptr) {
    const Member& item = member.children.front();
    std::vector<const void*> items;
    member.keyed->list(from, items);
    const std::shared_ptr<void> staged = member.keyed->makeItems(items.size());
    for (std::size_t index = 0; index < items.size(); ++index)
      copyDeclared(item, items[index], static_cast<std::byte*>(staged.get()) + index * item.size);
    member.keyed->assign(to, staged.get(), items.size());
  } else if (member.variant != nullptr) {
    const auto [index, held] = member.variant->held(from);
    copyDeclared(member.children[index], held, member.variant->choose(to, index));
  } else {
    for (const Member& child : member.children) {
      copyDeclared(child, static_cast<const std::byte*>(from) + child.offset,
                   static_cast<std::byte*>(to) + child.offset);
    }
  }
}

std::shared_ptr<void> rawBytes(std::size_t count) {
  return std::make_unique_for_overwrite<std::byte[]>(count);
}

/// Whether these descriptions of one struct leave a gap that is too wide to be padding, which is always
/// narrower than the alignment of what follows it.
bool leaveMembersOut(const std::vector<const Member*>& structs, std::size_t alignment, bool deeply) {
  const auto alignmentAt = [&](std::size_t offset) { return std::min(alignment, offset & (~offset + 1)); };
  std::map<std::size_t, std::vector<const Member*>> byOffset;
  for (const Member* each : structs) {
    for (const Member& child : each->children) byOffset[child.offset].push_back(&child);
  }
  std::size_t end = 0;
  const auto isGapBefore = [&](std::size_t next) { return next > end && next - end >= alignmentAt(next); };
  for (const auto& [offset, members] : byOffset) {
    if (isGapBefore(offset)) return true;
    const Member& member = *members.front();
    end = std::max(end, offset + member.size);
    if (deeply && member.native == Native::Struct && leaveMembersOut(members, alignmentAt(member.size), true))
      return true;
  }
  return isGapBefore(structs.front()->size);
}

}  // namespace

Places placesFrom(const void* first, std::size_t stride, std::size_t count) {
  Places places(count);
  for (std::size_t index = 0; index < count; ++index)
    places[index] = static_cast<std::byte*>(const_cast<void*>(first)) + index * stride;
  return places;
}

std::string whyUnfit(const Declarations& type, bool wholly) {
  const TypeAccess& access = *type.front()->access;
  if (!access.makeDefaults) return "it needs a default constructor";
  std::vector<const Member*> roots;
  for (const RegisteredType* each : type) {
    roots.push_back(&each->root);
    try {
      checkSavable(*each);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  }
  const TypeLayout& layout = access.layout;
  if (wholly && layout.isAllMembers && roots.front()->native == Native::Struct &&
      leaveMembersOut(roots, layout.alignment, layout.isPlain)) {
    return "it has members that are not among its fields";
  }
  return {};
}

ColumnNumbers Archive::add(const Declarations& type, const void* first, std::size_t stride,
                           std::size_t count) {
  if (count == 0 || std::ranges::none_of(type, hasValues)) return keep(type, nullptr, 0);
  if (!type.front()->access->layout.isPlain || stride != type.front()->root.size)
    return add(type, placesFrom(first, stride, count));
  const std::shared_ptr<void> copies = rawBytes(count * stride);
  std::memcpy(copies.get(), first, count * stride);
  return keep(type, copies, count);
}

ColumnNumbers Archive::add(const Declarations& type, const Places& objects) {
  if (std::ranges::none_of(type, hasValues)) return keep(type, nullptr, 0);
  const TypeAccess& access = *type.front()->access;
  const std::size_t size = type.front()->root.size;
  const std::shared_ptr<void> copies =
      access.layout.isPlain ? rawBytes(objects.size() * size) : access.makeDefaults(objects.size());
  auto* copy = static_cast<std::byte*>(copies.get());
  for (const std::byte* object : objects) {
    if (access.layout.isPlain) {
      std::memcpy(copy, object, size);
    } else {
      for (const RegisteredType* each : type) copyDeclared(each->root, object, copy);
    }
    copy += size;
  }
  return keep(type, copies, objects.size());
}

ColumnNumbers Archive::keep(const Declarations& type, const std::shared_ptr<void>& objects,
                            std::size_t count) {
  ColumnNumbers numbers;
  for (const RegisteredType* each : type) {
    numbers.push_back(static_cast<std::uint32_t>(columns_.size()));
    columns_.push_back({&each->root, objects, count});
  }
  return numbers;
}

std::vector<std::uint8_t> Archive::encode(const Member& indexRoot, const void* index) const {
  flatbuffers::FlatBufferBuilder builder;
  ColumnWriter writer{builder, [this](Entity entity) { return numberOfHandle(home_, entity); }};
  std::vector<flatbuffers::Offset<saved::Column>> written;
  written.reserve(columns_.size() + 1);
  for (const auto& [root, objects, count] : columns_)
    written.push_back(writer.write(*root, placesFrom(objects.get(), root->size, count)));
  written.push_back(writer.write(indexRoot, placesFrom(index, 0, 1)));
  builder.Finish(
      saved::CreateColumnDirect(builder, "", saved::Kind::Struct, nullptr, nullptr, nullptr, &written));
  return sealFile(checkpointFormat, {builder.GetBufferPointer(), builder.GetSize()});
}

struct ArchiveReader::State {
  [[nodiscard]] const saved::Column& column(std::uint32_t number) const {
    if (number >= columns->size()) refuseDamaged("a column is missing");
    return *columns->Get(number);
  }

  OpenFile file;
  ColumnReader reader;
  const flatbuffers::Vector<flatbuffers::Offset<saved::Column>>* columns = nullptr;
};

ArchiveReader::ArchiveReader(std::span<const std::uint8_t> bytes, HomeWorlds home,
                             const std::set<std::string>& retired)
    : state_{new State{
          openFile(checkpointFormat, bytes),
          {[home](std::uint64_t number) { return handleOfNumber(home, number); }, retired, bytes.size()}}} {
  state_->columns = verifiedBody<saved::Column>(state_->file).children();
  if (state_->columns == nullptr || state_->columns->size() == 0) refuseDamaged("it is empty");
}

ArchiveReader::~ArchiveReader() = default;

void ArchiveReader::readIndex(const Member& root, void* index) {
  read(state_->columns->size() - 1, root, placesFrom(index, 0, 1));
}

std::string ArchiveReader::nameOf(std::uint32_t column) const { return state_->column(column).name()->str(); }

void ArchiveReader::read(std::uint32_t column, const Member& root, const Places& objects) {
  state_->reader.read(state_->column(column), root, objects, root.name);
}

void ArchiveReader::drop(std::uint32_t column) const { state_->reader.checkRetired(nameOf(column)); }

}  // namespace matchwood::saving
