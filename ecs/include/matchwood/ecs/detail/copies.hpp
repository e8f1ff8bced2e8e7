// The copies of one component that a system's `Changed` filter compares with.
#pragma once

#include <matchwood/ecs/detail/directory.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstring>
#include <vector>

namespace matchwood::ecs_detail {

/// Not a constant expression if T has padding, since it would read that.
template <class T>
constexpr bool readsEveryByte() {
  using Bytes = std::array<unsigned char, sizeof(T)>;
  for (const unsigned char byte : std::bit_cast<Bytes>(std::bit_cast<T>(Bytes{}))) {
    if (byte != 0) return false;
  }
  return true;
}

/// Its bytes are its value. Those of padding differ from run to run.
template <class T>
concept ComparedAsBytes =
    std::is_trivially_copyable_v<T> && (std::has_unique_object_representations_v<T> ||
                                        requires { typename std::bool_constant<readsEveryByte<T>()>; });

class Copies {
 public:
  explicit Copies(const ComponentType& of) : type{of} {}
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  virtual ~Copies() = default;

  /// Brings a table's copies up to date, and lists the entities that had another. False if a value is not
  /// equal to its new copy, as with a NaN.
  virtual bool update(const TableView& table, std::vector<Entity>& differing) = 0;
  virtual void forget(Entity entity) = 0;
  virtual void clear() noexcept = 0;
  virtual void trim() = 0;

  const ComponentType& type;
};

template <class T>
class CopiesOf final : public Copies {
  static_assert(!TagComponent<T>, "A tag has no value that could change: use Added<Tag>");
  static_assert(std::copyable<T>, "Changed<T> keeps a copy of each T, so T must be copyable");
  static_assert(ComparedAsBytes<T> || std::equality_comparable<T>,
                "Changed<T> compares values: give T `bool operator==(const T&) const = default;`");

 public:
  CopiesOf() : Copies{componentType<T>} {}

  bool update(const TableView& table, std::vector<Entity>& differing) override {
    void* const column = table.columns[table.find(type)].data;
    bool allEqual = true;
    for (std::uint32_t row = 0; row < table.size; ++row) {
      const std::uint32_t index = table.entities[row].index();
      const T& value = valueAt<const T>(column, row);
      if (index >= places_.size()) places_.resize(std::size_t{index} + 1);
      std::uint32_t& place = places_[index];
      if (place == 0) {
        copies_.push_back({index, value});
        place = static_cast<std::uint32_t>(copies_.size());
      } else if (!same(copies_[place - 1].value, value)) {
        differing.push_back(table.entities[row]);
        copies_[place - 1].value = value;
      } else {
        continue;
      }
      allEqual = allEqual && (ComparedAsBytes<T> || same(copies_[place - 1].value, value));
    }
    return allEqual;
  }

  void forget(Entity entity) override {
    const std::uint32_t place = entity.index() < places_.size() ? places_[entity.index()] : 0;
    if (place == 0) return;
    if (place != copies_.size()) copies_[place - 1] = std::move(copies_.back());
    places_[copies_[place - 1].index] = place;
    places_[entity.index()] = 0;
    copies_.pop_back();
  }

  void clear() noexcept override {
    places_ = std::vector<std::uint32_t>{};
    copies_ = std::vector<Copy>{};
  }

  void trim() override {
    constexpr std::size_t untrimmed = 256;
    while (!places_.empty() && places_.back() == 0) places_.pop_back();
    if (places_.capacity() > 4 * places_.size() + untrimmed) places_.shrink_to_fit();
    if (copies_.capacity() > 4 * copies_.size() + untrimmed) copies_.shrink_to_fit();
  }

 private:
  struct Copy {
    std::uint32_t index;
    T value;
  };

  static bool same(const T& copy, const T& value) {
    if constexpr (ComparedAsBytes<T>) {
      // It has no padding, and a NaN is to equal itself.
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
      return std::memcmp(std::addressof(copy), std::addressof(value), sizeof(T)) == 0;
    } else {
      return copy == value;
    }
  }

  std::vector<std::uint32_t> places_;  // by entity index: its place in `copies_` from 1, or 0
  std::vector<Copy> copies_;
};

}  // namespace matchwood::ecs_detail
