// Relations: parents, children and UIDs, in side tables by entity index that are empty until they are used.
#pragma once

#include <unordered_map>

#include <matchwood/ecs/random.hpp>

#include "matchwood/support/sparse_array.hpp"
#include "storage.hpp"

namespace matchwood::ecs_detail {

class Relations {
 public:
  /// Each is an index, or noIndex.
  struct Links {
    std::uint32_t parent = noIndex;
    std::uint32_t firstChild = noIndex;
    std::uint32_t lastChild = noIndex;
    std::uint32_t previous = noIndex;
    std::uint32_t next = noIndex;
    friend bool operator==(const Links&, const Links&) = default;
  };

  [[nodiscard]] Links linksAt(std::uint32_t index) const { return links_.valueAt(index); }
  [[nodiscard]] std::size_t childCount() const { return childCount_; }
  /// A parent of noIndex detaches. False, with nothing changed, if it would make a cycle.
  bool setParent(std::uint32_t child, std::uint32_t parent);

  [[nodiscard]] std::optional<Uid> uidAt(std::uint32_t index) const {
    const Uid uid = uids_.valueAt(index);
    return uid != Uid{} ? std::optional{uid} : std::nullopt;
  }
  [[nodiscard]] std::uint32_t indexOf(Uid uid) const;
  Uid unusedUid();
  void setUid(std::uint32_t index, Uid uid);
  [[nodiscard]] std::size_t uidCount() const { return byUid_.size(); }
  [[nodiscard]] Random& uidSource() { return uidSource_; }
  void reseed(const Seed& seed) { uidSource_ = Random{seed}; }

  /// Drops the links and UID of an entity that has no children.
  void forget(std::uint32_t index) noexcept;
  void clear() noexcept;
  void trim();

 private:
  void unlink(std::uint32_t index) noexcept;

  SparseArray<Links> links_;
  std::size_t childCount_ = 0;
  SparseArray<Uid> uids_;
  std::unordered_map<Uid, std::uint32_t> byUid_;
  Random uidSource_;
};

}  // namespace matchwood::ecs_detail
