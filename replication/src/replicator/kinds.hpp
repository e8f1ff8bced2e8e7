// A kind is the set of replicated components that some entities have in common. A match works each out once,
// so that an entity costs nothing for the types that it lacks.
#pragma once

#include <map>

#include "matchwood/replication/type_access.hpp"
#include "matchwood/support/prefetch.hpp"
#include "replicator/course_fitter.hpp"

namespace matchwood::replication {

/// Who is sent a component, or what one client is to an entity, as bits.
using Readers = std::uint8_t;
inline constexpr Readers forEveryone = 1, forTeam = 2, forOwner = 4, forPredictor = 8, forChosen = 16;

/// So that one entity's components can at least be named in a datagram.
inline constexpr std::size_t maxCommonComponents = 256;
inline constexpr std::size_t maxSecretComponents = 128;

struct Kind {
  struct Entry {
    std::uint32_t component;
    Readers readers;
    /// It has boxes or fields that are sent once, so its value is kept from one capture to the next.
    bool isKept;
    bool isContiguous;
    std::uint32_t position;  ///< Among its entity's words, or else among its kept values.
    std::uint32_t stride;    ///< The size of its C++ type.
    const FieldInfo* root;
    const Codec* codec;
    const void* (*find)(const World&, Entity);
    const CourseFitter* fitter;  ///< Null if it can have no course.
    std::uint32_t courses;       ///< Where that keeps its words, among its entity's.
    std::uint32_t width;         ///< In a page, with its courses.
    std::uint32_t framingBits;   ///< What a page may add to its whole bits.
    /// Null but for an attachment, whose offset would tell where its base is.
    const Word* withoutBase;

    /// For a value of `size` words whose references have become those that one client sees.
    void hideWithBase(Word* value, std::uint32_t size) const {
      if (!withoutBase || value[root->children.front().offset] != 0) return;
      std::fill(std::copy_n(withoutBase, root->words, value), value + size, 0);
    }
  };

  std::vector<Entry> entries;  ///< By rising component.
  std::uint32_t words = 0;     ///< Of those that are not kept. A parent's comes last.
  std::uint32_t keptCount = 0;
  Readers readers = 0;  ///< Of all its entries.
  /// Of those that make an entity replicated, which its owner, its parent and an exact copy do not.
  Readers telling = 0;
  /// Of a datagram, for exact copies, which must arrive with their own tick. Secrets do not affect it.
  std::size_t reservedBits = 0;
  bool alwaysFits = true;  ///< In a datagram, at its largest.
  const Kind* withoutParent = this;
  mutable const Kind* withParent = nullptr;

  [[nodiscard]] const Entry* find(std::size_t component) const {
    const auto found = std::ranges::lower_bound(entries, component, {}, &Entry::component);
    return found != entries.end() && found->component == component ? &*found : nullptr;
  }
};
extern const Kind noKind;

/// Each call throws `std::length_error` for a kind with too many components.
class Kinds {
 public:
  explicit Kinds(const TypeRegistry& types) : types_(types) {}

  /// Of the entities whose `componentsOf` is this list.
  const Kind& ofTable(std::span<const ComponentType* const> table);
  const Kind& withParent(const Kind& kind);
  /// `components` rise.
  const Kind& of(const std::vector<std::uint32_t>& components);
  /// The components with fields that are sent once, as they first turn up in a kind.
  std::vector<std::uint32_t> takeNewWithOnce() { return std::exchange(newWithOnce_, {}); }

  template <class Visit>
  void eachComponent(Visit visit) const {
    for (const auto& [component, motion] : motions_) visit(component);
  }

  void listMemory(MemoryList& out) const;

 private:
  void describe(Kind& kind, const std::vector<std::uint32_t>& components);

  const TypeRegistry& types_;
  std::vector<std::pair<const void*, const Kind*>> byTable_;  // in order
  std::map<std::vector<std::uint32_t>, Kind> all_;
  struct Motion {
    Motion(const FieldInfo& root, const Codec& codec) : layout(root), fitter(layout, codec) {}
    ComponentLayout layout;
    CourseFitter fitter;
  };
  std::map<std::uint32_t, Motion> motions_;  // by component
  std::set<std::uint32_t> withOnce_;
  std::vector<std::uint32_t> newWithOnce_;
};

}  // namespace matchwood::replication
