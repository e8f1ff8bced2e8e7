// The index of a checkpoint's archive: Matchwood's own state, and which columns hold the game's values.
#pragma once

#include "match/bots.hpp"
#include "match/timers.hpp"
#include "matchwood/ecs/image.hpp"
#include "matchwood/replication/archive.hpp"

namespace matchwood::hosting {

struct Ledger {
  using Columns = saving::ColumnNumbers;

  struct Person : PlayerFacts {
    SteeredList::Image steered;  ///< A kind is a table's number from 1, or 0 for no components.
    Columns input, state;
  };
  /// The timers that carry one type.
  struct TimerGroup {
    std::vector<Timers::Timing> timings;
    Columns data;
  };
  struct Backlog {
    std::string reader;
    std::vector<Entity> entities;
    std::uint32_t eventCount = 0;
    Columns events;
  };
  struct Past {
    struct Frame {
      double tick = 0;
      std::vector<Entity> entities;
      Columns values;
    };
    std::string name;
    std::vector<Frame> frames;
  };

  std::string matchType;
  std::uint64_t tick = 0, jobsStarted = 0;
  std::uint32_t rulesAdded = 0;
  bool started = false, paused = false;
  ecs_detail::SceneImage scene;
  std::vector<Columns> tables;
  Columns resources;
  std::vector<Person> people;
  Bots::Image bots;
  Timers::Image timers;
  std::vector<TimerGroup> timerGroups;
  std::vector<Backlog> backlogs;
  std::vector<Past> pasts;

  /// Checkpoints store these fields' names.
  static const Member& root();
};

}  // namespace matchwood::hosting
