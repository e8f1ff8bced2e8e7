#include "match/steered_list.hpp"

#include <algorithm>

#include "matchwood/server/match.hpp"

namespace matchwood::hosting {
namespace {

bool isOf(const World& world, Entity entity, PlayerId player) {
  const auto* owner = world.tryGet<Owner>(entity);
  return owner && owner->player == player;
}

}  // namespace

void SteeredList::add(const World& world, Entity entity, Way way, const void* kind) {
  settle();
  if (entries_.size() >= sweepAt_) {
    // The newest says whether `last` is dead, once what is added now has been released.
    const Entity newest = entries_.back().entity;
    std::erase_if(entries_,
                  [&](const Entry& entry) { return entry.entity != newest && !world.alive(entry.entity); });
    sweepAt_ = 2 * entries_.size() + 16;
  }
  entries_.push_back({entity, way, kind});
}

void SteeredList::remove(Entity entity) { removed_.push_back(entity.id()); }

void SteeredList::settle() const {
  if (removed_.empty()) return;
  std::ranges::sort(removed_);
  std::erase_if(entries_, [this](const Entry& entry) {
    return std::ranges::binary_search(removed_, entry.entity.id());
  });
  removed_.clear();
}

Entity SteeredList::last(const World& world, PlayerId player) const {
  settle();
  for (std::size_t index = entries_.size(); index-- > 0;) {
    const Entry& entry = entries_[index];
    if (isOf(world, entry.entity, player)) return entry.entity;
    if (!world.alive(entry.entity) && entry.way != Way::Borrowed) break;
  }
  return {};
}

Entity SteeredList::character(World& world, PlayerId player, const TypeAccess& position) {
  settle();
  const auto serves = [&](const Entry& entry) {
    return isOf(world, entry.entity, player) && position.find(world, entry.entity);
  };
  for (auto entry = entries_.begin(); !characterKind_ && entry != entries_.end(); ++entry) {
    if (serves(*entry) && entry->way != Way::Borrowed) characterKind_ = entry->kind;
  }
  Entity newest;
  for (std::size_t index = entries_.size(); index-- > 0;) {
    const Entry& entry = entries_[index];
    if (!serves(entry)) continue;
    if (entry.way != Way::Spawned || entry.kind == characterKind_) return entry.entity;
    if (!newest) newest = entry.entity;
  }
  return newest;
}

SteeredList::Image SteeredList::image(const std::map<const void*, std::uint32_t>& numberOfKind) const {
  settle();
  Image image{{}, sweepAt_, numberOfKind.at(characterKind_)};
  for (const Entry& entry : entries_)
    image.items.push_back({entry.entity, entry.way, numberOfKind.at(entry.kind)});
  return image;
}

void SteeredList::restore(const Image& image, std::span<const void* const> kinds) {
  const auto expect = [](bool holds) {
    if (!holds) throw CheckpointError{"The checkpoint is damaged: the list of a player's entities is broken"};
  };
  const auto kindOf = [&](std::uint32_t number) {
    expect(number < kinds.size());
    return kinds[number];
  };
  expect(image.sweepAt > 0);
  for (const Image::Item& item : image.items) entries_.push_back({item.entity, item.way, kindOf(item.kind)});
  sweepAt_ = image.sweepAt;
  characterKind_ = kindOf(image.characterKind);
}

}  // namespace matchwood::hosting
