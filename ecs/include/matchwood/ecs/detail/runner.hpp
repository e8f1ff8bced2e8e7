// Turns a plain function into a system: each parameter's type says what to pass.
#pragma once

#include <matchwood/ecs/events.hpp>
#include <matchwood/ecs/hooks.hpp>
#include <matchwood/ecs/resources.hpp>

#include <tuple>

namespace matchwood {

namespace ecs_detail {
template <std::size_t Size>
struct Literal {
  constexpr Literal(const char (&from)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = from[i];
  }
  char text[Size]{};
};
}  // namespace ecs_detail

/// A system's parameter for a resource bound under a name: `Named<"red", const Score> red`.
template <ecs_detail::Literal Name, class T>
struct Named {
  T& value;
  T& operator*() const { return value; }
  T* operator->() const { return &value; }
};

namespace ecs_detail {

/// Where a parameter keeps what its system has yet to read: changes, or else events.
struct Unread {
  ChangeTracker* changes = nullptr;
  const TypeKey* eventType = nullptr;
  void* events = nullptr;  ///< A `std::vector` of them.
  std::size_t eventCount = 0;
};

class Runner {
 public:
  virtual ~Runner() = default;
  /// A copy that has never run; null if the function cannot be copied.
  [[nodiscard]] virtual std::unique_ptr<Runner> clone() const = 0;
  /// Once, at registration: starts listening for changes and events.
  virtual void attach(Scene& scene) = 0;
  /// Before the first run, and again when resources have been bound.
  virtual void resolve(const Resources& resources) = 0;
  /// At unload: forgets the events that it has not read.
  virtual void forget() = 0;
  /// Now and then, between ticks: gives back the room that a flood of events took.
  virtual void trim() = 0;
  virtual void listUnread(std::vector<Unread>& into) = 0;
  /// A condition's answer; true for a system.
  virtual bool run() = 0;
};

QueryState& queryStateOf(Scene& scene, const QueryDefinition& definition);
std::shared_ptr<ChangeTracker> trackChanges(QueryState& state, Change change, Subject subject);
void publishChanges(ChangeTracker& tracker);
/// Takes the values as they are for the ones that the system has seen.
void acceptOwnWrites(ChangeTracker& tracker);
Subscription readEvents(Scene& scene, const TypeKey& type, Hook hook);
/// Throws when a system that does not run has been left too much to read.
void checkUnread(const Scene& scene, std::size_t count, std::string_view what);

struct ParameterBase {
  void attach(Scene&) {}
  void resolve(const Resources&) {}
  void afterRun() {}
  void forget() {}
  void trim() {}
  void listUnread(std::vector<Unread>&) {}
};

/// `Bare` is the parameter's type without reference or const. By default it is a resource.
template <class P, class Bare = std::remove_cvref_t<P>>
struct Parameter : ParameterBase {
  static_assert(std::is_lvalue_reference_v<P>, "A system takes a resource as T&, const T& or a pointer");
  std::remove_reference_t<P>* resource = nullptr;
  void resolve(const Resources& resources) { resource = &resources.get<std::remove_reference_t<P>>(); }
  P get() const { return *resource; }
};

template <class P, class T>
struct Parameter<P, T*> : ParameterBase {
  T* resource = nullptr;
  void resolve(const Resources& resources) { resource = resources.tryGet<T>(); }
  T* get() const { return resource; }
};

template <class P, Literal Name, class T>
struct Parameter<P, Named<Name, T>> : ParameterBase {
  T* resource = nullptr;
  void resolve(const Resources& resources) { resource = &resources.get<T>(Name.text); }
  Named<Name, T> get() const { return {*resource}; }
};

template <class P, class... Terms>
struct Parameter<P, Query<Terms...>> : ParameterBase {
  using View = Query<Terms...>;
  std::optional<View> view;
  std::shared_ptr<ChangeTracker> changes;

  void attach(Scene& scene) {
    QueryState& state = queryStateOf(scene, View::definition);
    if constexpr (View::change != Change::None) {
      Subject subject;
      (Term<Terms>::describe(subject), ...);
      changes = trackChanges(state, View::change, std::move(subject));
    }
    view.emplace(state, changes.get());
  }
  void afterRun() {
    if constexpr (View::change == Change::Changed) acceptOwnWrites(*changes);
  }
  void listUnread(std::vector<Unread>& into) {
    if (changes) into.push_back({changes.get()});
  }
  View& get() {
    if constexpr (View::change != Change::None) publishChanges(*changes);
    return *view;
  }
};

template <class P, class E>
struct Parameter<P, EventReader<E>> : ParameterBase {
  std::vector<E> arriving;
  std::vector<E> reading;
  ScopedSubscription subscription;

  void attach(Scene& scene) {
    subscription = readEvents(scene, typeKey<E>, hookFor<E>([this, &scene](const E& event) {
                                checkUnread(scene, arriving.size(), typeKey<E>.name);
                                arriving.push_back(event);
                              }));
  }
  void forget() { arriving.clear(); }
  void trim() {
    constexpr std::size_t keptBytes = 4096;
    const std::size_t needed = 4 * (arriving.size() + reading.size()) + keptBytes / sizeof(E);
    reading.clear();
    if (arriving.capacity() > needed) arriving.shrink_to_fit();
    if (reading.capacity() > needed) reading.shrink_to_fit();
  }
  void listUnread(std::vector<Unread>& into) {
    into.push_back({nullptr, &typeKey<E>, &arriving, arriving.size()});
  }
  EventReader<E> get() {
    reading.clear();
    reading.swap(arriving);
    return EventReader<E>{reading};
  }
};

template <class F, class Result, class... Ps>
class FunctionRunner final : public Runner {
 public:
  using Returns = Result;

  explicit FunctionRunner(F function) : function_(std::move(function)) {}

  [[nodiscard]] std::unique_ptr<Runner> clone() const override {
    if constexpr (std::is_copy_constructible_v<F>) {
      return std::unique_ptr<Runner>{new FunctionRunner{function_}};
    } else {
      return nullptr;
    }
  }
  void attach(Scene& scene) override {
    std::apply([&](auto&... each) { (each.attach(scene), ...); }, parameters_);
  }
  void resolve(const Resources& resources) override {
    std::apply([&](auto&... each) { (each.resolve(resources), ...); }, parameters_);
  }
  void forget() override {
    std::apply([](auto&... each) { (each.forget(), ...); }, parameters_);
  }
  void trim() override {
    std::apply([](auto&... each) { (each.trim(), ...); }, parameters_);
  }
  void listUnread(std::vector<Unread>& into) override {
    std::apply([&](auto&... each) { (each.listUnread(into), ...); }, parameters_);
  }
  bool run() override {
    const bool answer = call(std::index_sequence_for<Ps...>{});
    std::apply([](auto&... each) { (each.afterRun(), ...); }, parameters_);
    return answer;
  }

 private:
  template <std::size_t... I>
  bool call(std::index_sequence<I...>) {
    if constexpr (std::is_same_v<Result, bool>) {
      return function_(std::get<I>(parameters_).get()...);
    } else {
      function_(std::get<I>(parameters_).get()...);
      return true;
    }
  }

  F function_;
  std::tuple<Parameter<Ps>...> parameters_;
};

template <class F, class Result, class... Ps>
FunctionRunner<F, Result, Ps...>* runnerType(Result (*)(Ps...));
template <class F, class Result, class Class, class... Ps>
FunctionRunner<F, Result, Ps...>* runnerType(Result (Class::*)(Ps...));
template <class F, class Result, class Class, class... Ps>
FunctionRunner<F, Result, Ps...>* runnerType(Result (Class::*)(Ps...) const);

template <class F>
auto signatureOf() {
  if constexpr (std::is_pointer_v<F>) {
    return F{};
  } else {
    return &F::operator();
  }
}

template <class F>
using RunnerFor = std::remove_pointer_t<decltype(runnerType<F>(signatureOf<F>()))>;

/// Owns a runner, and copies by cloning it.
struct RunnerBox {
  explicit RunnerBox(Runner* made) : runner{made} {}
  RunnerBox(const RunnerBox& other);
  RunnerBox(RunnerBox&&) noexcept = default;
  RunnerBox& operator=(RunnerBox other) noexcept {
    runner.swap(other.runner);
    return *this;
  }

  std::unique_ptr<Runner> runner;
};

}  // namespace ecs_detail
}  // namespace matchwood
