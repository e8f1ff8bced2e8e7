// Random operations, with hooks that queue commands and throw, against a model made of plain containers.
#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <map>

#include "fixtures.hpp"

namespace matchwood::ecs_test::model {

enum Kind { Spawn, Despawn, AddNumber, AddText, RemoveNumber, RemoveText, SetParent, Reset, Kinds };

/// Entities are named by the order of their spawns.
struct Operation {
  Kind kind;
  std::size_t target;
  int value;
};

/// What the Removed hook of a number does, which depends on that number.
struct Reaction {
  std::optional<Operation> command;
  bool throws;
};

Reaction reactionTo(int value, std::size_t spawned) {
  const Operation command{static_cast<Kind>(Despawn + value % 5),
                          static_cast<std::size_t>(value / 5) % spawned, value / 2};
  return {value % 3 != 0 ? std::optional{command} : std::nullopt, value % 7 == 0};
}

struct State {
  std::optional<int> number;
  std::optional<std::string> text;
  std::vector<std::size_t> children;
  bool operator==(const State&) const = default;
};

struct Outcome {
  std::map<std::size_t, State> alive;
  std::vector<std::string> hooks;
  std::size_t errors = 0;
};

std::string textOf(int value) { return std::string(30, 'x') + std::to_string(value); }

class Model : public Outcome {
 public:
  void run(const Operation& operation) {
    apply(operation);
    for (; !queue_.empty(); queue_.pop_front()) {
      if (operation.kind != Reset) apply(Operation{queue_.front()});
    }
  }

  [[nodiscard]] bool isWithin(std::size_t entity, std::size_t top) const {
    const auto& children = alive.at(top).children;
    return entity == top ||
           std::ranges::any_of(children, [&](std::size_t child) { return isWithin(entity, child); });
  }

  std::size_t spawned = 0;

 private:
  void apply(const Operation& operation) {
    if (operation.kind == Spawn) alive[spawned++].number = operation.value;
    while (operation.kind == Reset && !alive.empty()) despawn(alive.begin()->first);
    if (!alive.contains(operation.target)) return;
    State& state = alive[operation.target];
    if (operation.kind == AddNumber) state.number = operation.value;
    if (operation.kind == AddText) state.text = textOf(operation.value);
    if (operation.kind == RemoveNumber) removeNumber(state);
    if (operation.kind == RemoveText) state.text.reset();
    if (operation.kind == Despawn) despawn(operation.target);
    if (operation.kind == SetParent) {
      detach(operation.target);
      alive[operation.value].children.push_back(operation.target);
    }
  }

  void removeNumber(State& state) {
    if (!state.number) return;
    hooks.push_back("number " + std::to_string(*state.number));
    const Reaction reaction = reactionTo(*state.number, spawned);
    if (reaction.command) queue_.push_back(*reaction.command);
    errors += reaction.throws ? 1 : 0;
    state.number.reset();
  }

  void despawn(std::size_t entity) {
    while (!alive[entity].children.empty()) despawn(alive[entity].children.front());
    removeNumber(alive[entity]);
    hooks.push_back("despawn " + std::to_string(entity));
    detach(entity);
    alive.erase(entity);
  }

  void detach(std::size_t entity) {
    for (auto& each : alive) std::erase(each.second.children, entity);
  }

  std::deque<Operation> queue_;
};

class Subject : public Outcome {
 public:
  explicit Subject(bool hooked) {
    if (!hooked) return;
    world_.onEntityDespawn([this](const RemovalEvent& event) {
      hooks.push_back("despawn " + std::to_string(names_.at(event.entity.handle)));
    });
    world_.onComponentRemoved<A>([this](const RemovalEvent& event, const A& a) {
      if (ending_) return;
      hooks.push_back("number " + std::to_string(a.value));
      const Reaction reaction = reactionTo(a.value, handles_.size());
      if (reaction.command) change(event.commands, *reaction.command);
      if (reaction.throws) throw std::runtime_error{"hook"};
    });
  }
  ~Subject() { ending_ = true; }

  void run(const Operation& operation) {
    try {
      apply(operation);
    } catch (const AggregateError& error) {
      errors += error.errors().size();
    } catch (const std::runtime_error&) {
      ++errors;
    }
    observe();
  }

 private:
  template <class Target>
  void change(Target& target, const Operation& operation) {
    const Entity entity = handles_[operation.target];
    if (operation.kind == Despawn) target.despawn(entity);
    if (operation.kind == AddNumber) target.addComponent(entity, A{operation.value});
    if (operation.kind == AddText) target.addComponent(entity, textOf(operation.value));
    if (operation.kind == RemoveNumber) target.template removeComponent<A>(entity);
    if (operation.kind == RemoveText) target.template removeComponent<std::string>(entity);
  }

  void apply(const Operation& operation) {
    if (operation.kind == Spawn) {
      handles_.push_back(world_.spawn(A{operation.value}, B{static_cast<int>(handles_.size())}));
      names_[handles_.back()] = handles_.size() - 1;
    } else if (operation.kind == Reset) {
      world_.reset(RemovalReason::SceneReplace);
    } else if (operation.kind == SetParent) {
      world_.setParent(handles_[operation.target], handles_[operation.value]);
    } else if (world_.alive(handles_[operation.target])) {
      change(world_, operation);
    }
  }

  void observe() {
    alive.clear();
    world_.query<const B, Optional<A>, Optional<std::string>>().each(
        [&](Entity entity, const B& name, A* a, std::string* text) {
          RC_ASSERT(handles_.at(name.value) == entity && world_.tryGet<A>(entity) == a);
          State& state = alive[name.value];
          if (a != nullptr) state.number = a->value;
          if (text != nullptr) state.text = *text;
          for (const Entity child : world_.childrenOf(entity)) state.children.push_back(names_.at(child));
        });
    RC_ASSERT(world_.entityCount() == alive.size());
    for (std::size_t name = 0; name < handles_.size(); ++name)
      RC_ASSERT(world_.alive(handles_[name]) == alive.contains(name));
  }

  std::vector<Entity> handles_;
  std::map<Entity, std::size_t> names_;
  bool ending_ = false;
  World world_;
};

/// Makes an operation of two random numbers. Without hooks, every value is one that a hook would let pass.
Operation choose(const Model& model, bool hooked, int choice, int number) {
  const auto kind = static_cast<Kind>(choice % 50 == 0 ? Reset : std::max(0, choice % 10 - 3));
  const int value = hooked ? number : number * 21 + 3;
  if (kind == Spawn || model.spawned == 0) return {Spawn, SIZE_MAX, value};
  const std::size_t target = choice / 10 % model.spawned;
  if (kind != SetParent) return {kind, target, value};
  const std::size_t parent = number % model.spawned;
  const bool possible = hooked && model.alive.contains(target) && model.alive.contains(parent) &&
                        !model.isWithin(parent, target);
  return possible ? Operation{SetParent, target, static_cast<int>(parent)}
                  : Operation{AddText, target, value};
}

void behavesLikeTheModel(bool hooked, const std::vector<std::pair<int, int>>& numbers) {
  Model model;
  Subject subject{hooked};
  for (const auto& [choice, number] : numbers) {
    const Operation operation = choose(model, hooked, choice, number);
    model.run(operation);
    subject.run(operation);
    if (operation.kind == Reset) {  // it goes by index, which the model does not know
      std::ranges::sort(model.hooks);
      std::ranges::sort(subject.hooks);
    }
    RC_ASSERT(subject.alive == model.alive);
    RC_ASSERT(subject.errors == model.errors);
    if (hooked) RC_ASSERT(subject.hooks == model.hooks);
    model.hooks.clear();
    subject.hooks.clear();
  }
}

TEST(EcsModel, RandomOperationsMatchIt) {
  setenv("RC_PARAMS", "seed=1 max_success=100 max_size=150", 0);
  EXPECT_TRUE(rc::check([](bool hooked) {
    const auto number = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 10'000));
    behavesLikeTheModel(hooked,
                        *rc::gen::container<std::vector<std::pair<int, int>>>(rc::gen::pair(number, number)));
  }));
}

}  // namespace matchwood::ecs_test::model
