// One entity's predicted components, side by side at full precision: a *state*.
#pragma once

#include "matchwood/replication/replica.hpp"
#include "netcode/blender.hpp"
#include "netcode/pose_words.hpp"

namespace matchwood::client_detail {

class StateLayout {
 public:
  struct Part {
    std::size_t index;
    std::size_t component, exact;  // in the schema
    const FieldInfo* declared;
    const TypeInfo* type;  // of the full-precision copy
    std::size_t offset;    // in a state
    Blender blender;

    [[nodiscard]] FieldView in(const Word* state) const { return {type->root, state + offset}; }
    [[nodiscard]] FieldRef in(Word* state) const { return {type->root, state + offset}; }
  };

  StateLayout() = default;
  /// With `carries`, the position brings its attachment along. Throws, naming what the server lacks.
  StateLayout(const Schema& schema, const std::vector<std::string>& names,
              const std::vector<std::string>& teleports, bool carries);

  [[nodiscard]] const Part* partOf(std::size_t component) const;
  [[nodiscard]] bool isOwn(const ReplicaEntity& entity) const;
  [[nodiscard]] bool canPredict(const ReplicaEntity& entity) const;
  [[nodiscard]] bool teleports(const Word* from, const Word* to) const;
  [[nodiscard]] NetId baseOf(const Word* state) const;
  /// The value at `share` of the way. `before` may be null.
  void blend(const Word* before, const Word* from, const Word* to, double share, Word* out) const;

  std::vector<Part> parts;
  std::size_t width = 0;
  std::optional<PoseWords> pose;
  const Part* position = nullptr;    ///< Null unless riders are carried.
  const Part* attachment = nullptr;  ///< The same.

 private:
  void add(const Schema& schema, std::size_t component);

  std::vector<std::pair<std::size_t, std::size_t>> markers_;  // ranges of a state's words
};

}  // namespace matchwood::client_detail
