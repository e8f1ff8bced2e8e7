// A field's handle stands for a path. Each client works out once where its server's schema has that path.
#pragma once

#include <unordered_map>

#include "matchwood/protocol/record.hpp"
#include "status.hpp"

namespace matchwood::c_api {

/// Null unless `mw_field_named` has been given the path.
mw_field knownField(std::string_view path);
/// Throws `BadHandle`.
const std::string& pathOf(mw_field field);

/// Which of a schema's lists a type is in.
enum class Space : std::uint8_t { Components, Inputs, Messages };

/// The way from a type's root to a field. It also fits the type's interpolated and predicted forms.
struct Route {
  struct Step {
    std::uint32_t member = 0;
    std::uint32_t capacity = 0;  ///< Of the collection, for a step to an item.
    std::uint32_t weight = 1;    ///< The product of the capacities after it.

    [[nodiscard]] std::size_t indexFor(std::uint32_t item) const {
      return capacity == 0 ? member : item / weight % capacity;
    }
  };

  /// `item` holds an index for each list on the way, as digits whose bases are the lists' capacities.
  /// Nothing if a variant on the way holds another alternative. `from` is where `done` steps have led.
  [[nodiscard]] std::optional<FieldView> follow(FieldView from, std::uint32_t item,
                                                std::size_t done = 0) const;
  /// The same for writing: it copies the boxes that are shared, and chooses alternatives.
  [[nodiscard]] FieldRef reach(FieldRef root, std::uint32_t item) const;

  std::size_t index = 0;  ///< Of the type, in its space.
  const TypeInfo* type = nullptr;
  const FieldInfo* field = nullptr;
  std::vector<Step> steps;
  std::uint32_t lists = 0;
};

/// The routes in one schema, which must outlive them.
class Routes {
 public:
  /// Throws `std::invalid_argument` unless exactly one field has that path.
  const Route& find(const Schema& schema, Space space, mw_field field);

 private:
  std::unordered_map<std::uint64_t, Route> found_;
};

}  // namespace matchwood::c_api
