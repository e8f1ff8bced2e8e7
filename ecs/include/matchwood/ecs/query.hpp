// Queries: visit the entities of one scene that have some components and lack others.
//
//   world.query<Position, const Velocity, Without<Frozen>>().each([](Position& at, const Velocity& by)
//   {...});
#pragma once

#include <matchwood/ecs/detail/copies.hpp>
#include <matchwood/ecs/fwd.hpp>

namespace matchwood {

/// Requires components without reading them.
template <class... Ts>
struct With {};
/// Leaves out entities that have any of these.
template <class... Ts>
struct Without {};
/// Gives a `T*` in `each`, null where it is missing, and a span in `chunks`, empty where it is missing.
template <class T>
struct Optional {};
/// In a system's query: only entities that were spawned since the system last ran.
struct Spawned {};
/// In a system's query: only entities that began to match since the system last ran.
struct Entered {};
/// In a system's query: the handles of entities that stopped matching since the system last ran.
struct Exited {};
/// In a system's query: only entities that were given a T since the system last ran.
template <class T>
struct Added {};
/// In a system's query: only entities that have all of these, and that began to match or have had another
/// value in one of them since the system last ran.
template <class T, class... Others>
struct Changed {};
/// In a system's query: the handles of matching entities that lost their T since the system last ran.
template <class T>
struct Removed {};

namespace ecs_detail {

enum class Use : std::uint8_t { Read, Optional, With, Without };
/// Checkpoints store these numbers.
enum class Change : std::uint8_t { None, Spawned, Entered, Exited, Added, Changed, Removed };

/// Whether it lists entities that may be gone, so that there are no values to give.
constexpr bool isDeparture(Change change) { return change == Change::Exited || change == Change::Removed; }

/// The types that a change filter names.
struct Subject {
  const ComponentType* type = nullptr;          // of Added and Removed
  std::vector<std::unique_ptr<Copies>> copies;  // of Changed
};

struct QueryTerm {
  const ComponentType* type;
  Use use;
  bool writes;
};

/// One per query type in the process. Its address keys a scene's cache of matching tables.
struct QueryDefinition {
  std::span<const QueryTerm> terms;
};

struct QueryState;
struct ChangeTracker;

/// Locks a scene's structure while a query is visited.
class Iteration {
 public:
  /// With `ofTables`, it lends the columns of the terms that are not const.
  Iteration(QueryState& state, bool ofTables);
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  ~Iteration();

  /// For each matching table, its TableView and then a column for each term that is read.
  std::span<void* const> cells;
  const Directory* directory;

 private:
  QueryState& state_;
};

std::size_t countMatches(QueryState& state, const ChangeTracker* changes);
bool isMatch(const QueryState& state, Entity entity);
std::span<const Entity> changesOf(const ChangeTracker& tracker);

template <class T, Use How>
struct Atom {
  using Value = T;
  using Plain = std::remove_const_t<T>;
  static constexpr bool optional = How == Use::Optional;
  using Argument = std::conditional_t<optional, T*, T&>;
  static constexpr QueryTerm term{
      &componentType<Plain>, How,
      (How == Use::Read || optional) && !std::is_const_v<T> && !TagComponent<Plain>};

  static Argument at(void* column, std::size_t row) {
    if constexpr (optional) {
      return column != nullptr ? std::addressof(valueAt<T>(column, row)) : nullptr;
    } else {
      return valueAt<T>(column, row);
    }
  }
  template <bool Noted>
  static Argument of(const Directory& directory, Entity entity) {
    if constexpr (optional) {
      return directory.find<T, Noted>(entity);
    } else {
      return *directory.find<T, Noted>(entity);
    }
  }
  static std::span<T> span(void* column, std::size_t row, std::size_t count) {
    static_assert(!TagComponent<Plain>, "A tag has no column for chunks(): use With<Tag>");
    if (optional && column == nullptr) return {};
    return {std::addressof(valueAt<T>(column, row)), count};
  }
};

template <class... Atoms>
struct AtomList {
  static constexpr QueryTerm terms[] = {Atoms::term..., {}};
  static constexpr QueryDefinition definition{{terms, sizeof...(Atoms)}};
};
template <class... As, class... Bs>
AtomList<As..., Bs...> operator+(AtomList<As...>, AtomList<Bs...>);

template <class ReadAtoms, class FilterAtoms, Change Kind = Change::None>
struct TermParts {
  using Reads = ReadAtoms;
  using Filters = FilterAtoms;
  static constexpr Change change = Kind;
  static void describe(Subject& /*subject*/) {}
};
template <class T>
struct Term : TermParts<AtomList<Atom<T, Use::Read>>, AtomList<>> {};
template <class T>
struct Term<Optional<T>> : TermParts<AtomList<Atom<T, Use::Optional>>, AtomList<>> {};
template <class... Ts>
struct Term<With<Ts...>> : TermParts<AtomList<>, AtomList<Atom<Ts, Use::With>...>> {};
template <class... Ts>
struct Term<Without<Ts...>> : TermParts<AtomList<>, AtomList<Atom<Ts, Use::Without>...>> {};
template <>
struct Term<Spawned> : TermParts<AtomList<>, AtomList<>, Change::Spawned> {};
template <>
struct Term<Entered> : TermParts<AtomList<>, AtomList<>, Change::Entered> {};
template <>
struct Term<Exited> : TermParts<AtomList<>, AtomList<>, Change::Exited> {};
template <class T, Change Kind>
struct PresenceTerm : TermParts<AtomList<>, AtomList<Atom<T, Use::With>>, Kind> {
  static void describe(Subject& subject) { subject.type = &componentType<std::remove_const_t<T>>; }
};
template <class T>
struct Term<Added<T>> : PresenceTerm<T, Change::Added> {};
template <class T>
struct Term<Removed<T>> : PresenceTerm<T, Change::Removed> {};
template <class... Ts>
struct Term<Changed<Ts...>> : TermParts<AtomList<>, AtomList<Atom<Ts, Use::With>...>, Change::Changed> {
  static void describe(Subject& subject) {
    (subject.copies.push_back(std::make_unique<CopiesOf<std::remove_const_t<Ts>>>()), ...);
  }
};

/// The loops over the terms that are read.
template <class Reads, class Indices = void>
struct Visit;
template <class... As>
struct Visit<AtomList<As...>, void> : Visit<AtomList<As...>, std::index_sequence_for<As...>> {};

template <class... As, std::size_t... I>
struct Visit<AtomList<As...>, std::index_sequence<I...>> {
  static constexpr std::size_t stride = 1 + sizeof...(As);

  template <class F>
  static void call(F& visit, [[maybe_unused]] const Entity& entity, typename As::Argument... values) {
    if constexpr (std::is_invocable_v<F&, typename As::Argument...>) {
      visit(values...);
    } else {
      static_assert(std::is_invocable_v<F&, Entity, typename As::Argument...>,
                    "each() takes ([Entity,] T&...), in the query's order and with its constness");
      visit(Entity{entity}, values...);
    }
  }

  /// Tables lie apart in memory, so with many small ones the wait for the next would outweigh the work.
  [[gnu::always_inline]] static void prefetchAhead(std::span<void* const> cells, std::size_t at) {
    const std::size_t ahead = at + 2 * stride;
    if (ahead >= cells.size()) return;
    __builtin_prefetch(&static_cast<const TableView*>(cells[ahead])->size);
    (__builtin_prefetch(cells[ahead + 1 + I]), ...);
  }

  /// Of the table whose cells start at `cells`.
  template <class F>
  [[gnu::always_inline]] static void rowsOfTable(void* const* cells, std::size_t first, std::size_t end,
                                                 F& visit) {
    const Entity* entities = static_cast<const TableView*>(cells[0])->entities;
    [[maybe_unused]] void* const columns[] = {cells[1 + I]..., nullptr};
    for (std::size_t row = first; row < end; ++row) call(visit, entities[row], As::at(columns[I], row)...);
  }

  template <class F>
  static void rows(std::span<void* const> cells, F& visit) {
    for (std::size_t at = 0; at < cells.size(); at += stride) {
      prefetchAhead(cells, at);
      rowsOfTable(&cells[at], 0, static_cast<const TableView*>(cells[at])->size, visit);
    }
  }

  /// The numbers count through all the tables.
  template <class F>
  static void rowsBetween(std::span<void* const> cells, std::size_t first, std::size_t end, F& visit) {
    for (std::size_t at = 0; end > 0; at += stride) {
      const std::size_t size = static_cast<const TableView*>(cells[at])->size;
      const std::size_t passed = size < end ? size : end;
      rowsOfTable(&cells[at], first, passed, visit);
      first -= first < passed ? first : passed;
      end -= passed;
    }
  }

  /// Those of `entities` that match.
  template <bool Noted, class F>
  static void listed(const QueryState& state, [[maybe_unused]] const Directory& directory,
                     std::span<const Entity> entities, F& visit) {
    for (const Entity entity : entities) {
      if (isMatch(state, entity)) call(visit, entity, As::template of<Noted>(directory, entity)...);
    }
  }

  /// Gives `batch` to a function that takes it as its last parameter.
  template <class F, class B>
  static auto inBatch(F& visit, B& batch) {
    return [&](Entity entity, typename As::Argument... values) {
      if constexpr (std::is_invocable_v<F&, typename As::Argument...> ||
                    std::is_invocable_v<F&, Entity, typename As::Argument...>) {
        call(visit, entity, values...);
      } else if constexpr (std::is_invocable_v<F&, typename As::Argument..., B&>) {
        visit(values..., batch.at(entity));
      } else {
        static_assert(std::is_invocable_v<F&, Entity, typename As::Argument..., B&>,
                      "parallelEach() takes ([Entity,] T&...[, Batch&]), and no mutable lambda");
        visit(Entity{entity}, values..., batch.at(entity));
      }
    };
  }

  template <class F>
  static void chunks(std::span<void* const> cells, F& visit) {
    for (std::size_t at = 0; at < cells.size(); at += stride) {
      prefetchAhead(cells, at);
      const auto& table = *static_cast<const TableView*>(cells[at]);
      const std::size_t count = (isBoxed<typename As::Plain> || ...) ? 1 : table.size;
      for (std::size_t row = 0; row < table.size; row += count) {
        if constexpr (std::is_invocable_v<F&, std::span<const Entity>, std::span<typename As::Value>...>) {
          visit(std::span<const Entity>{table.entities + row, count},
                As::span(cells[at + 1 + I], row, count)...);
        } else {
          visit(As::span(cells[at + 1 + I], row, count)...);
        }
      }
    }
  }
};

}  // namespace ecs_detail

/// A view of a scene, cheap to make and to copy, and valid for as long as its World object exists.
/// While it is being visited the scene's structure changes only through Commands.
template <class... Terms>
class Query {
  using Reads = decltype((ecs_detail::AtomList<>{} + ... + typename ecs_detail::Term<Terms>::Reads{}));
  using Atoms = decltype((Reads{} + ... + typename ecs_detail::Term<Terms>::Filters{}));
  static_assert((0 + ... + int{ecs_detail::Term<Terms>::change != ecs_detail::Change::None}) <= 1,
                "A query takes only one of Spawned, Entered, Exited, Added, Changed and Removed");

 public:
  static constexpr auto change =
      static_cast<ecs_detail::Change>((0 | ... | static_cast<int>(ecs_detail::Term<Terms>::change)));
  static constexpr const ecs_detail::QueryDefinition& definition = Atoms::definition;

  /// Made by `world.query<...>()`, or for a system's parameter.
  explicit Query(ecs_detail::QueryState& state, const ecs_detail::ChangeTracker* changes = nullptr)
      : state_{&state}, changes_{changes} {}

  /// Calls `visit(T&...)` or `visit(Entity, T&...)` for each match. With Exited or Removed, `visit(Entity)`.
  template <class F>
  void each(F&& visit) const {
    const ecs_detail::Iteration iteration{*state_, change == ecs_detail::Change::None};
    if constexpr (change == ecs_detail::Change::None) {
      ecs_detail::Visit<Reads>::rows(iteration.cells, visit);
    } else if constexpr (isDeparture(change)) {
      static_assert(std::is_invocable_v<F&, Entity>, "With Exited or Removed, each() takes only (Entity)");
      for (const Entity entity : ecs_detail::changesOf(*changes_)) visit(entity);
    } else {
      ecs_detail::Visit<Reads>::template listed<true>(*state_, *iteration.directory,
                                                      ecs_detail::changesOf(*changes_), visit);
    }
  }

  /// As `each`, on several threads, in batches of at least `leastRows`. `visit` may take a `Batch&` last,
  /// for commands, events and chance. It changes nothing but its arguments: see parallel.hpp.
  template <class F>
  void parallelEach(const F& visit, std::size_t leastRows = 64) const;

  /// Calls `visit([std::span<const Entity>,] std::span<T>...)` for each run of matches; never an empty one.
  template <class F>
  void chunks(F&& visit) const {
    static_assert(change == ecs_detail::Change::None, "A change filter is visited with each()");
    const ecs_detail::Iteration iteration{*state_, true};
    ecs_detail::Visit<Reads>::chunks(iteration.cells, visit);
  }

  /// How many entities `each` would visit.
  [[nodiscard]] std::size_t size() const { return ecs_detail::countMatches(*state_, changes_); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Whether the entity is alive and has the components that the query asks for.
  [[nodiscard]] bool contains(Entity entity) const { return ecs_detail::isMatch(*state_, entity); }

 private:
  ecs_detail::QueryState* state_;
  const ecs_detail::ChangeTracker* changes_;
};

}  // namespace matchwood
