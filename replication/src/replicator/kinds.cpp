#include "replicator/kinds.hpp"

#include <stdexcept>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/replication/riders.hpp"
#include "replicator/fitting.hpp"

namespace matchwood::replication {
namespace {

bool hasOnce(const FieldInfo& field) { return field.once || std::ranges::any_of(field.children, hasOnce); }

Readers readersOf(const ComponentInfo& info) {
  constexpr std::array<Readers, 5> byAudience{forEveryone, forTeam, forOwner, 0, forChosen};
  return info.exactOf ? forPredictor : byAudience.at(static_cast<std::size_t>(info.audience));
}

/// Those that it has of components for everyone, and all that it might have of the others.
std::size_t bitsForExactCopies(const TypeRegistry& types, const Kind& kind) {
  if (!kind.find(ownerComponent)) return 0;
  constexpr std::size_t framingBits = 32;
  std::size_t bits = 0;
  for (const ComponentInfo& info : types.components()) {
    if (info.exactOf &&
        (kind.find(*info.exactOf) || readersOf(types.components()[*info.exactOf]) != forEveryone))
      bits += wholeBitsAtMost(info.root) + framingBits;
  }
  return std::min(bits, 8 * maxPredictedBytes + framingBits);
}

}  // namespace

const Kind noKind;

const Kind& Kinds::ofTable(std::span<const ComponentType* const> table) {
  const auto known = std::ranges::lower_bound(byTable_, static_cast<const void*>(table.data()), {},
                                              &decltype(byTable_)::value_type::first);
  if (known != byTable_.end() && known->first == static_cast<const void*>(table.data()))
    return *known->second;
  std::vector<std::uint32_t> components;
  for (const ComponentType* type : table)
    std::ranges::copy(types_.componentsWithKey(type), std::back_inserter(components));
  // Only an owner is sent an exact copy.
  if (std::ranges::count(components, ownerComponent) == 0)
    std::erase_if(components, [this](std::uint32_t component) {
      return types_.components()[component].exactOf.has_value();
    });
  std::ranges::sort(components);
  return *byTable_.emplace(known, table.data(), &of(components))->second;
}

const Kind& Kinds::withParent(const Kind& kind) {
  if (kind.withParent) return *kind.withParent;
  std::vector<std::uint32_t> components{parentComponent};
  for (const Kind::Entry& entry : kind.entries) components.push_back(entry.component);
  std::ranges::sort(components);
  of(components);
  all_.at(components).withoutParent = &kind;
  return *(kind.withParent = &all_.at(components));
}

const Kind& Kinds::of(const std::vector<std::uint32_t>& components) {
  if (const auto known = all_.find(components); known != all_.end()) return known->second;
  const auto common =
      static_cast<std::size_t>(std::ranges::count_if(components, [this](std::uint32_t component) {
        return component != parentComponent && readersOf(types_.components()[component]) == forEveryone;
      }));
  const std::size_t secret = components.size() - common - std::ranges::count(components, parentComponent);
  if (common > maxCommonComponents || secret > maxSecretComponents) {
    throw std::length_error(
        "what holds \"" + types_.components()[components.back()].name() + "\" has " +
        std::to_string(components.size()) +
        " replicated types. An entity, or a match's state, has at most 256 for everyone and 128 others");
  }
  Kind& kind = all_[components];
  describe(kind, components);
  return kind;
}

void Kinds::describe(Kind& kind, const std::vector<std::uint32_t>& components) {
  std::size_t bits = 0;
  for (const std::uint32_t component : components) {
    const ComponentInfo& info = types_.components()[component];
    Kind::Entry& entry = kind.entries.emplace_back(Kind::Entry{.component = component,
                                                               .readers = readersOf(info),
                                                               .root = &info.root,
                                                               .codec = &types_.codecOf(component)});
    kind.readers |= entry.readers;
    const Motion& motion = motions_.try_emplace(component, info.root, *entry.codec).first->second;
    entry.width = motion.layout.width;
    if (component == parentComponent) continue;

    entry.fitter = motion.fitter.words() > 0 ? &motion.fitter : nullptr;
    entry.courses = std::exchange(kind.words, kind.words + motion.fitter.words());
    entry.framingBits = static_cast<std::uint32_t>(framingBitsOf(motion.layout));
    const RegisteredType& type = types_.typeOf(component);
    entry.isKept = info.root.boxes > 0 || hasOnce(info.root);
    entry.isContiguous = type.access->isContiguous;
    entry.position =
        entry.isKept ? kind.keptCount++ : std::exchange(kind.words, kind.words + info.root.words);
    entry.stride = static_cast<std::uint32_t>(type.root.size);
    entry.find = type.access->find;
    if (types_.components()[info.exactOf.value_or(component)].name() == attaching::attachmentName &&
        findType(types_.components(), attaching::shapeName))
      entry.withoutBase = info.defaults.words.data();
    if (component != ownerComponent && !info.exactOf) kind.telling |= entry.readers;
    if (hasOnce(info.root) && !info.matchWide && withOnce_.insert(component).second)
      newWithOnce_.push_back(component);
    bits += wholeBitsAtMost(info.root) + entry.framingBits;
    kind.alwaysFits &= info.root.words <= maxWordsInPage;
  }
  if (const Kind::Entry* parent = kind.find(parentComponent))
    kind.entries[parent - kind.entries.data()].position = kind.words++;
  kind.reservedBits = bitsForExactCopies(types_, kind);
  kind.alwaysFits &= bits + kind.reservedBits <= roomForValues(components.size(), types_.secretCount());
}

}  // namespace matchwood::replication
