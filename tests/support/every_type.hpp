// A struct with every kind of collection, nested, and random edits to it.
#pragma once

#include <map>
#include <matchwood/protocol/field.hpp>
#include <matchwood/protocol/vectors.hpp>
#include <random>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace every_type {

namespace mw = matchwood;

struct Stack {
  std::uint16_t kind = 0;
  int count = 0;
  std::optional<std::string> engraving;
  bool operator==(const Stack&) const = default;
};
struct Cell {
  int x = 0, y = 0;
  auto operator<=>(const Cell&) const = default;
};
struct Burn {
  std::vector<int> ticks;
  bool operator==(const Burn&) const = default;
};
using Effect = std::variant<std::monostate, int, std::string, Burn>;

struct Hoard {
  int gold = 0;
  std::vector<Stack> stacks;
  std::map<std::string, int> counts;
  std::unordered_map<std::int64_t, std::vector<std::uint16_t>> routes;
  std::map<Cell, Effect> marks;
  std::set<int> flags;
  std::unordered_set<std::string> names;
  std::optional<mw::Vec2> camp;
  std::optional<std::array<std::uint8_t, 40>> seal;
  Effect effect;
  std::vector<std::uint8_t> blob;
  mw::Grid<std::uint8_t> tiles;
  std::array<std::int16_t, 50> levels{};
  std::string diary;
  bool operator==(const Hoard&) const = default;
};

inline mw::Fields<Hoard> hoardFields() {
  using mw::as, mw::field;
  const mw::Fields<Stack> stack{field("kind", &Stack::kind), field("count", &Stack::count).range(0, 99),
                                field("engraving", &Stack::engraving).maxBytes(80)};
  const auto none = as<std::monostate>("none");
  const auto heal = as<int>("heal").range(0, 99);
  const auto curse = as<std::string>("curse").maxBytes(20);
  const auto burn = as<Burn>("burn").of({field("ticks", &Burn::ticks).maxItems(9).range(0, 99)});
  return {field("gold", &Hoard::gold),
          field("stacks", &Hoard::stacks).maxItems(400).of(stack),
          field("counts", &Hoard::counts).maxItems(400).maxBytes(20),
          field("routes", &Hoard::routes).maxItems(50).items(as<std::vector<std::uint16_t>>().maxItems(9)),
          field("marks", &Hoard::marks)
              .maxItems(100)
              .keys(as<Cell>().range(-5, 5))
              .oneOf(none, heal, curse, burn),
          field("flags", &Hoard::flags).maxItems(100).range(0, 99),
          field("names", &Hoard::names).maxItems(400).maxBytes(100),
          field("camp", &Hoard::camp).range(0, 100).step(0.5),
          field("seal", &Hoard::seal),
          field("effect", &Hoard::effect).oneOf(none, heal, curse, burn),
          field("blob", &Hoard::blob).maxBytes(5000),
          field("tiles", &Hoard::tiles).maxItems(64 * 64),
          field("levels", &Hoard::levels),
          field("diary", &Hoard::diary).maxBytes(3000)};
}

/// Every value that it makes travels exactly.
class Editor {
 public:
  explicit Editor(std::mt19937& random) : random_(random) {}

  /// Now and then it makes the hoard too large for a datagram, or small again.
  void edit(Hoard& hoard) {
    switch (pick(17)) {
      case 0:
        hoard.gold = static_cast<int>(random_());
        return;
      case 1:
      case 2:
        return editList(hoard.stacks, 400, [&] { return stack(); });
      case 3:
        return editKeys(hoard.counts, 400, [&] { return std::pair{text(5), pick(1000) - 500}; });
      case 4:
        return editKeys(hoard.routes, 50, [&] {
          return std::pair{std::int64_t{pick(9) - 4} * 3'000'000'000,
                           std::vector<std::uint16_t>(pick(10), pick(3))};
        });
      case 5:
        return editKeys(hoard.marks, 100,
                        [&] { return std::pair{Cell{pick(5) - 2, pick(5) - 2}, effect()}; });
      case 6:
        return editKeys(hoard.flags, 100, [&] { return pick(100); });
      case 7:
        return editKeys(hoard.names, 400, [&] { return text(20); });
      case 8:
        hoard.camp = maybe(mw::Vec2{static_cast<float>(pick(100)), static_cast<float>(pick(200)) / 2});
        return;
      case 9:
        hoard.seal = maybe(std::array<std::uint8_t, 40>{static_cast<std::uint8_t>(pick(2))});
        return;
      case 10:
        hoard.effect = effect();
        return;
      case 11:
      case 12:
        return editList(hoard.blob, 5000, [&] { return static_cast<std::uint8_t>(pick(256)); });
      case 13:
        if (hoard.tiles.cells.empty() || pick(4) == 0)
          hoard.tiles = {1U + pick(pick(3) == 0 ? 64 : 8), 1U + pick(64), 3};
        hoard.tiles.at(pick(hoard.tiles.width), pick(hoard.tiles.height)) = pick(4);
        return;
      case 14:
        hoard.levels.at(pick(50)) = static_cast<std::int16_t>(pick(60'000) - 30'000);
        return;
      case 15:
        hoard.diary = hoard.diary.size() < 2000 && pick(4) > 0
                          ? (pick(2) == 0 ? hoard.diary + text(200) : text(9) + hoard.diary)
                          : "";
        return;
      default:
        if (pick(2) == 0) hoard = {};
    }
  }

 private:
  int pick(std::size_t count) { return static_cast<int>(random_() % count); }

  template <class T>
  std::optional<T> maybe(T value) {
    return pick(3) == 0 ? std::nullopt : std::optional{std::move(value)};
  }
  std::string text(int most) {
    constexpr std::array pieces{"a", "b", "é", "日", "🎲", "<"};
    std::string made;
    for (int count = pick(most); count > 0; --count) made += pieces.at(pick(pieces.size()));
    return made;
  }
  Stack stack() {
    return {static_cast<std::uint16_t>(pick(2000)), pick(100), pick(4) == 0 ? maybe(text(20)) : std::nullopt};
  }
  Effect effect() {
    const std::array<Effect, 4> all{std::monostate{}, pick(100), text(5),
                                    Burn{std::vector<int>(pick(10), pick(100))}};
    return all.at(pick(all.size()));
  }

  template <class T, class Make>
  void editList(std::vector<T>& list, std::size_t limit, Make make) {
    for (int edits = 1 + pick(3); edits > 0; --edits) {
      const auto at = list.begin() + pick(list.size() + 1);
      const int choice = pick(8);
      if (choice < 2 && at != list.end()) {
        list.erase(at, at + 1 + (pick(5) == 0 ? pick(list.end() - at) : 0));
      } else if (choice < 4 && at != list.end()) {
        *at = make();
      } else if (choice == 4) {
        list.insert(at, pick(limit / 8), make());
      } else {
        std::generate_n(std::inserter(list, at), pick(9) == 0 ? pick(limit / 3) : 1, make);
      }
      list.resize(std::min(list.size(), limit));
    }
  }

  /// By making a key, so that the result does not depend on the container's own order.
  template <class Keyed, class Make>
  void editKeys(Keyed& keyed, std::size_t limit, Make make) {
    for (int edits = pick(9) == 0 ? 40 : 1 + pick(3); edits > 0; --edits) {
      const auto item = make();
      if constexpr (requires { item.first; }) {
        keyed.erase(item.first);
      } else {
        keyed.erase(item);
      }
      if (pick(3) > 0 && keyed.size() < limit) keyed.insert(item);
    }
  }

  std::mt19937& random_;
};

}  // namespace every_type
