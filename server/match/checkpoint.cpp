// Taking a checkpoint, and finding what it would lose.
#include "match/checkpoint.hpp"

#include <cxxabi.h>

#include "match/kept_types.hpp"
#include "match/ledger.hpp"
#include "match/simulation.hpp"

namespace matchwood::hosting {
namespace {

std::string readableNameOf(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name{
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : type.name();
}

struct RoleWords {
  const char* noun;
  const char* calls;
};

RoleWords wordsOfRole(Kept role) {
  constexpr std::array<RoleWords, 5> words{
      {{"the component ", "Game::save, or leave it out with Game::rebuild"},
       {"the resource ", "Game::saveState, or leave it out with Game::rebuildState"},
       {"the unread event ", "Game::saveEvent"},
       {"the timer ", "Game::timer"},
       {"the Player::state ", "Game::savePlayerState"}}};
  return words.at(static_cast<std::size_t>(role));
}

}  // namespace

class CheckpointWriter {
 public:
  explicit CheckpointWriter(Simulation& simulation)
      : simulation_(simulation),
        world_(simulation.world()),
        types_(simulation.game()),
        values_({world_.uid(), ecs_detail::rootUidOf(world_)}) {}

  void lose(std::string what) { losses_.insert(std::move(what)); }

  std::shared_ptr<const Checkpoint> write() {
    ledger_.matchType = simulation_.type().name;
    ledger_.tick = simulation_.tick_;
    ledger_.jobsStarted = simulation_.jobsStarted_;
    ledger_.rulesAdded = simulation_.rulesAdded_;
    ledger_.started = simulation_.started_;
    ledger_.paused = simulation_.paused_;
    ledger_.bots = simulation_.bots_.image;
    ledger_.scene = ecs_detail::imageOf(world_);
    writeTables();
    writeResources();
    writeBacklogs();
    writeTimers();
    for (const auto list : {simulation_.roster().players(), simulation_.roster().spectators()}) {
      for (Player* player : list) writePerson(static_cast<Participant&>(*player));
    }
    checkWiring();
    for (const std::string& name : ecs_detail::childNamesOf(world_))
      lose("the child scene \"" + name + "\" (keep its entities in the match's own world)");
    if (!losses_.empty()) refuse();
    return std::make_shared<Checkpoint>(std::make_shared<Ledger>(std::move(ledger_)), std::move(values_));
  }

 private:
  [[noreturn]] void refuse() const {
    std::string text = "A checkpoint of \"" + ledger_.matchType + "\" would lose:";
    for (const std::string& loss : losses_) text.append(" ").append(loss).append(";");
    text.pop_back();
    throw UndeclaredState{text};
  }

  void loseType(Kept role, std::string_view name, const std::string& why = {}) {
    const RoleWords words = wordsOfRole(role);
    lose(words.noun + std::string{name} + " (" + (why.empty() ? "" : why + ": ") + "declare it with " +
         words.calls + ')');
  }

  [[nodiscard]] bool isRebuilt(const void* key) const {
    return simulation_.game().declared().rebuilt.contains(key);
  }

  /// Empty, with the loss noted, unless its values can be kept.
  saving::Declarations fit(Kept role, const void* key, const std::string& name,
                           std::string_view boundAs = {}) {
    saving::Declarations type = types_.of(role, key, boundAs);
    const std::string why = type.empty() ? "" : saving::whyUnfit(type, !isRebuilt(key));
    if (!why.empty()) type.clear();
    if (type.empty()) loseType(role, name, why);
    return type;
  }

  const saving::Declarations& component(const ComponentType& type) {
    const auto [place, isNew] = components_.try_emplace(&type);
    if (isNew) place->second = fit(Kept::Component, &type, std::string{type.name});
    return place->second;
  }

  static void append(Ledger::Columns& to, const Ledger::Columns& more) {
    to.insert(to.end(), more.begin(), more.end());
  }

  /// Empty ones too: where a table stands decides the order in which its later entities are visited.
  void writeTables() {
    for (const auto& [types, entities] : ecs_detail::tablesOf(world_)) {
      Ledger::Columns& columns = ledger_.tables.emplace_back();
      kinds_.emplace(types.data(), static_cast<std::uint32_t>(ledger_.tables.size()));
      for (const ComponentType* each : types) {
        const saving::Declarations& type = component(*each);
        if (!type.empty()) append(columns, writeRows(type, entities));
      }
    }
  }

  Ledger::Columns writeRows(const saving::Declarations& type, std::span<const Entity> entities) {
    const TypeAccess& access = *type.front()->access;
    const bool isTag = static_cast<const ComponentType*>(type.front()->key)->size == 0;
    if (entities.empty() || access.isContiguous || isTag) {
      const void* first = entities.empty() ? nullptr : access.find(world_, entities.front());
      return values_.add(type, first, type.front()->root.size, entities.size());
    }
    saving::Places places;
    for (const Entity entity : entities)
      places.push_back(static_cast<std::byte*>(const_cast<void*>(access.find(world_, entity))));
    return values_.add(type, places);
  }

  void writeResources() {
    for (const auto& [key, boundAs, instance] : ecs_detail::resourcesOf(world_)) {
      if (key == &typeKey<Match> || key == &typeKey<SceneSerializer>) continue;
      if (const auto past = simulation_.pasts_.find(key); past != simulation_.pasts_.end()) {
        if (instance) writePast(*past->second, boundAs, instance);
      } else if (!isRebuilt(key) || !types_.of(Kept::Resource, key, boundAs).empty()) {
        const std::string name =
            std::string{key->name} + (boundAs.empty() ? "" : " \"" + std::string{boundAs} + '"');
        const saving::Declarations type = fit(Kept::Resource, key, name, boundAs);
        if (instance && !type.empty()) append(ledger_.resources, values_.add(type, instance, 0, 1));
      }
    }
  }

  void writePast(const PastAccess& access, std::string_view boundAs, void* instance) {
    Ledger::Past& past = ledger_.pasts.emplace_back(Ledger::Past{types_.nameOfPast(access, boundAs)});
    for (const PastFrame& frame : access.list(instance)) {
      Ledger::Past::Frame& written = past.frames.emplace_back(Ledger::Past::Frame{frame.tick});
      written.entities.reserve(frame.rows);
      for (const std::byte* entity : saving::placesFrom(frame.entity, frame.stride, frame.rows))
        written.entities.push_back(*reinterpret_cast<const Entity*>(entity));
      for (std::size_t index = 0; index < access.types.size() && frame.rows > 0; ++index) {
        const saving::Declarations& type = component(*access.types[index]);
        append(written.values, values_.add(type, frame.values[index], frame.stride, frame.rows));
      }
    }
  }

  void writeBacklogs() {
    for (const auto& [reader, backlog] : types_.backlogsOf(world_)) {
      if (backlog.entities.empty() && backlog.eventCount == 0) continue;
      Ledger::Backlog& written =
          ledger_.backlogs.emplace_back(Ledger::Backlog{reader,
                                                        {backlog.entities.begin(), backlog.entities.end()},
                                                        static_cast<std::uint32_t>(backlog.eventCount)});
      if (backlog.eventCount == 0) continue;
      const saving::Declarations type =
          fit(Kept::Event, backlog.eventType, std::string{backlog.eventType->name});
      if (type.empty()) continue;
      const auto& event = static_cast<const KeptType&>(*type.front());
      written.events =
          values_.add(type, event.backlog->data(backlog.events), event.root.size, backlog.eventCount);
    }
  }

  void writeTimers() {
    ledger_.timers = simulation_.timers().image();
    // The types lie in one array, so this is the order of their declarations.
    std::map<const RegisteredType*, std::pair<std::vector<Timers::Timing>, saving::Places>> groups;
    for (const auto& [id, timer] : simulation_.timers().all()) {
      const Timers::Task& task = *timer.task;
      if (Timers::isOfSetUp(id)) continue;
      if (task.type) {
        auto& [timings, places] = groups[task.type];
        timings.push_back(timer.timing);
        places.push_back(static_cast<std::byte*>(const_cast<void*>(task.data.get())));
      } else {
        lose("the timer made at " + std::string{task.where.file_name()} + ':' +
             std::to_string(task.where.line()) +
             " (after the set-up, give a timer data that is declared with Game::timer, in place of a "
             "function)");
      }
    }
    for (auto& [type, group] : groups)
      ledger_.timerGroups.push_back({std::move(group.first), values_.add({type}, group.second)});
  }

  void writePerson(Participant& player) {
    Ledger::Person& person =
        ledger_.people.emplace_back(Ledger::Person{player, player.steered.image(kinds_)});
    if (player.inputValue)
      person.input =
          values_.add(component(*simulation_.inputType()->access->component), player.inputValue.get(), 0, 1);
    if (!player.state.has_value()) return;
    if (const KeptType* type = types_.ofPlayerState(player.state.type())) {
      person.state = values_.add({type}, type->inState(player.state), 0, 1);
    } else {
      loseType(Kept::PlayerState, readableNameOf(player.state.type()));
    }
  }

  void checkWiring() {
    std::map<std::pair<std::string, std::uint64_t>, int> balance;
    for (const ecs_detail::Wire& wire : wiringOfMatch(world_, simulation_.hooks()))
      ++balance[{wire.what, wire.id}];
    for (const ecs_detail::Wire& wire : simulation_.wiredBySetUp_) --balance[{wire.what, wire.id}];
    for (const auto& [wire, count] : balance) {
      if (count == 0) continue;
      lose(wire.first + (count > 0 ? " that was added" : " that was removed") +
           " after the set-up (add it there for good, and let declared state decide when it acts)");
    }
  }

  Simulation& simulation_;
  World& world_;
  KeptTypes types_;
  saving::Archive values_;
  Ledger ledger_;
  std::map<const ComponentType*, saving::Declarations> components_;
  std::map<const void*, std::uint32_t> kinds_{{nullptr, 0}};
  std::set<std::string> losses_;
};

std::uint64_t Checkpoint::tick() const { return ledger_->tick; }
std::vector<std::uint8_t> Checkpoint::encode() const { return values_.encode(Ledger::root(), ledger_.get()); }

std::shared_ptr<const Checkpoint> writeCheckpoint(Simulation& simulation) {
  return CheckpointWriter{simulation}.write();
}

void checkSetUp(Simulation& simulation) {
  CheckpointWriter trial{simulation};
  if (simulation.world().entityCount() > 0)
    trial.lose("the entities that the set-up or a startup system spawned (spawn them in Match::onCreate)");
  trial.write();
}

std::vector<ecs_detail::Wire> wiringOfMatch(const World& world, const MatchHooks& hooks) {
  std::vector<ecs_detail::Wire> wires = ecs_detail::wiringOf(world);
  const auto addHooks = [&](const char* call, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index)
      wires.push_back({std::string{"an "} + call + " hook", index});
  };
  addHooks("onAdmit", hooks.admit.size());
  addHooks("onJoin", hooks.join.size());
  addHooks("onDrop", hooks.drop.size());
  addHooks("onResume", hooks.resume.size());
  addHooks("onSpectate", hooks.spectate.size());
  addHooks("onLeave", hooks.leave.size());
  addHooks("onMoveFailed", hooks.moveFailed.size());
  addHooks("onNoShow", hooks.noShow.size());
  addHooks("onRestore", hooks.restore.size());
  addHooks("onStart", hooks.start.size());
  addHooks("onDrain", hooks.drain.size());
  addHooks("onClose", hooks.close.size());
  const auto addHandler = [&](std::string what, const std::shared_ptr<const void>& handler) {
    if (handler) wires.push_back({std::move(what), reinterpret_cast<std::uintptr_t>(handler.get()), handler});
  };
  for (const auto& handler : hooks.messages) addHandler("a message handler", handler);
  for (const auto& [name, handler] : hooks.commands)
    addHandler("the handler of the command \"" + name + '"', handler);
  for (const auto& [type, handler] : hooks.timers)
    addHandler("the handler of the timer \"" + type->name() + '"', handler);
  for (const RuleId rule : hooks.rules)
    wires.push_back({"a visibility rule", static_cast<std::uint64_t>(rule)});
  for (std::uint32_t index = 0; index < hooks.interestsSet; ++index)
    wires.push_back({"an interest radius", index});
  return wires;
}

}  // namespace matchwood::hosting
