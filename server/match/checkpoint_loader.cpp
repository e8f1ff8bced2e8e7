// Loading a checkpoint into a simulation that has run its set-up, and nothing else.
#include "match/kept_types.hpp"
#include "match/ledger.hpp"
#include "match/simulation.hpp"

namespace matchwood::hosting {

class CheckpointLoader {
 public:
  CheckpointLoader(Simulation& simulation, std::span<const std::uint8_t> bytes)
      : simulation_(simulation),
        world_(simulation.world()),
        types_(simulation.game()),
        archive_(bytes, {world_.uid(), ecs_detail::rootUidOf(world_)}, simulation.game().declared().retired) {
  }

  void load() {
    archive_.readIndex(Ledger::root(), &ledger_);
    if (ledger_.matchType != simulation_.type().name) {
      throw CheckpointError{"The checkpoint is of the match type \"" + ledger_.matchType +
                            "\", and not of \"" + simulation_.type().name + '"'};
    }
    // Resources come first, since a factory that runs now may spawn, or draw from `random()`.
    readResources();
    readTables();
    readBacklogs();
    readPasts();
    readTimers();
    for (const Ledger::Person& person : ledger_.people) readPerson(person);
    simulation_.tick_ = ledger_.tick;
    simulation_.jobsStarted_ = ledger_.jobsStarted;
    simulation_.rulesAdded_ = std::max(simulation_.rulesAdded_, ledger_.rulesAdded);
    simulation_.started_ = ledger_.started;
    simulation_.paused_ = ledger_.paused;
    simulation_.bots_.image = ledger_.bots;
  }

 private:
  struct Part {
    std::uint32_t column;
    const RegisteredType* type;
  };

  static void expect(bool holds, const char* fault) {
    if (!holds) throw CheckpointError{std::string{"The checkpoint is damaged: "} + fault};
  }

  /// The columns with their declarations, less those that are retired.
  std::vector<Part> partsOf(Kept role, const Ledger::Columns& columns) {
    std::vector<Part> parts;
    for (const std::uint32_t column : columns) {
      const RegisteredType* type = types_.named(role, archive_.nameOf(column));
      if (!type) {
        archive_.drop(column);
      } else if (!type->access->makeDefaults) {
        throw CheckpointError{"The checkpoint has \"" + type->name() +
                              "\", which needs a default constructor"};
      } else {
        parts.push_back({column, type});
      }
    }
    return parts;
  }

  void read(const Part& part, const void* first, std::size_t stride = 0, std::size_t count = 1) {
    archive_.read(part.column, part.type->root, saving::placesFrom(first, stride, count));
  }

  /// In place, so that references to them stay valid.
  void readResources() {
    for (const Part& part : partsOf(Kept::Resource, ledger_.resources)) {
      const RegisteredType& type = *part.type;
      const auto isIt = [&](const auto& bound) {
        return bound.type == type.key && bound.name == type.boundAs;
      };
      if (std::ranges::none_of(ecs_detail::resourcesOf(world_), isIt))
        type.access->bindDefault(world_, type.boundAs);
      read(part, type.access->get(world_, type.boundAs));
    }
  }

  void readTables() {
    std::vector<std::vector<Part>> parts;
    std::vector<std::vector<ecs_detail::Requirement>> tables;
    for (const Ledger::Columns& columns : ledger_.tables) {
      std::vector<ecs_detail::Requirement>& types = tables.emplace_back();
      for (const Part& part : parts.emplace_back(partsOf(Kept::Component, columns)))
        types.push_back(
            {static_cast<const ComponentType*>(part.type->key), part.type->access->constructDefault});
      kinds_.push_back(static_cast<const void*>(ecs_detail::sharedListOf(world_, types).data()));
    }
    const std::vector<std::vector<Entity>> rows = ecs_detail::restoreImage(world_, ledger_.scene, tables);
    for (std::size_t table = 0; table < rows.size(); ++table) {
      for (const auto& [column, type] : parts[table]) {
        saving::Places places;
        for (const Entity entity : rows[table])
          places.push_back(static_cast<std::byte*>(type->access->findToWrite(world_, entity)));
        archive_.read(column, type->root, places);
      }
    }
  }

  /// What a system that is gone had yet to read goes with it.
  void readBacklogs() {
    constexpr std::uint32_t mostUnread = 1'000'000;
    const std::map<std::string, ecs_detail::Backlog> readers = types_.backlogsOf(world_);
    for (const Ledger::Backlog& saved : ledger_.backlogs) {
      expect(saved.eventCount <= mostUnread, "a system has too many unread events");
      const std::vector<Part> parts = partsOf(Kept::Event, saved.events);
      const auto found = readers.find(saved.reader);
      if (found == readers.end()) continue;
      const ecs_detail::Backlog& backlog = found->second;
      if (backlog.changes) ecs_detail::addChanges(backlog, saved.entities);
      for (const Part& part : parts) {
        expect(part.type->key == backlog.eventType, "a system is to read events of another type");
        const ListAccess& list = *static_cast<const KeptType*>(part.type)->backlog;
        read(part, list.resize(backlog.events, saved.eventCount), part.type->root.size, saved.eventCount);
      }
    }
  }

  void readPasts() {
    for (const auto& [key, boundAs, instance] : ecs_detail::resourcesOf(world_)) {
      const auto access = simulation_.pasts_.find(key);
      if (access == simulation_.pasts_.end() || !instance) continue;
      const auto past =
          std::ranges::find(ledger_.pasts, types_.nameOfPast(*access->second, boundAs), &Ledger::Past::name);
      if (past == ledger_.pasts.end()) continue;
      double before = 0;
      for (const Ledger::Past::Frame& frame : past->frames) {
        expect(before <= frame.tick && frame.tick <= static_cast<double>(ledger_.tick),
               "the past ticks are out of order");
        before = frame.tick;
        readFrame(*access->second, instance, frame);
      }
    }
  }

  void readFrame(const PastAccess& access, void* past, const Ledger::Past::Frame& saved) {
    const auto disorder = std::ranges::adjacent_find(saved.entities, std::greater_equal{}, &Entity::index);
    expect(disorder == saved.entities.end(), "the entities of a past tick are out of order");
    const PastFrame frame = access.add(past, saved.tick, saved.entities.size());
    auto entity = saved.entities.begin();
    for (std::byte* place : saving::placesFrom(frame.entity, frame.stride, frame.rows))
      *reinterpret_cast<Entity*>(place) = *entity++;
    for (const Part& part : partsOf(Kept::Component, saved.values)) {
      for (std::size_t index = 0; index < access.types.size(); ++index) {
        if (access.types[index] == part.type->key) read(part, frame.values[index], frame.stride, frame.rows);
      }
    }
  }

  void readTimers() {
    simulation_.timers().restore(ledger_.timers);
    for (const auto& [timings, columns] : ledger_.timerGroups) {
      for (const Part& part : partsOf(Kept::Timer, columns)) {
        const RegisteredType& type = *part.type;
        if (!simulation_.hooks().timers.contains(&type))
          throw CheckpointError{"The checkpoint has the timer \"" + type.name() +
                                "\", and the set-up calls no onTimer for it"};
        std::vector<std::shared_ptr<void>> data;
        saving::Places places;
        while (data.size() < timings.size())
          places.push_back(static_cast<std::byte*>(data.emplace_back(type.access->makeDefaults(1)).get()));
        archive_.read(part.column, type.root, places);
        for (std::size_t index = 0; index < timings.size(); ++index)
          simulation_.timers().restore(timings[index], simulation_.taskFor(type, std::move(data[index])));
      }
    }
  }

  void readPerson(const Ledger::Person& person) {
    Roster& roster = simulation_.roster_;
    expect(person.playerId != PlayerId::None && !roster.find(person.playerId),
           "a player has no id of its own");
    expect(person.budget >= minBudget, "a player's budget is too small");
    Participant& player =
        roster.add(std::make_unique<Participant>(simulation_, person.playerId, person.about));
    static_cast<PlayerFacts&>(player) = person;
    player.steered.restore(person.steered, kinds_);
    const InputType* input = player.isSpectator() ? nullptr : simulation_.inputType();
    if (input) player.inputValue = input->access->make();
    for (const Part& part : partsOf(Kept::Component, person.input)) {
      if (input && part.type->key == input->access->component) read(part, player.inputValue.get());
    }
    for (const Part& part : partsOf(Kept::PlayerState, person.state))
      read(part, static_cast<const KeptType*>(part.type)->inState(player.state));
  }

  Simulation& simulation_;
  World& world_;
  KeptTypes types_;
  saving::ArchiveReader archive_;
  Ledger ledger_;
  std::vector<const void*> kinds_{nullptr};
};

void loadCheckpoint(Simulation& simulation, std::span<const std::uint8_t> bytes) {
  // The game's removal hooks must not meet entities that are half loaded.
  const auto refuse = [&](const std::string& text) {
    ecs_detail::restoreImage(simulation.world(), {}, {});
    throw CheckpointError{text};
  };
  try {
    CheckpointLoader{simulation, bytes}.load();
  } catch (const SceneFileError& error) {
    // An archive is read by the code for saved scenes, whose faults each begin by naming one.
    constexpr std::string_view scene = "saved scene";
    std::string text = error.what();
    if (const std::size_t at = text.find(scene); at != std::string::npos)
      text.replace(at, scene.size(), "checkpoint");
    refuse(text);
  } catch (const CheckpointError& error) {
    refuse(error.what());
  } catch (const std::exception& error) {
    refuse(std::string{"The checkpoint cannot be loaded: "} + error.what());
  }
}

}  // namespace matchwood::hosting
