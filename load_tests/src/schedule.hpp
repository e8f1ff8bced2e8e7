// When each bot comes and goes, and which group it is in. Both follow from the plan alone.
#pragma once

#include <matchwood/load/plan.hpp>

namespace matchwood::load {

/// Bots fill places from 0 up, and the last to come is the first to go.
struct Change {
  transport::Duration at{};  ///< From the start.
  std::size_t place = 0;
  bool joins = true;
};

class Timetable {
 public:
  explicit Timetable(const Plan& plan);
  /// In order of time.
  std::optional<Change> next();

 private:
  std::vector<Stage> stages_;
  std::size_t stage_ = 0;
  transport::Duration stageStart_{};
  std::size_t from_ = 0, count_ = 0;
};

struct Place {
  std::size_t index = 0;
  std::size_t group = 0;
  std::size_t ordinal = 0;  ///< Among its group's places.
};

/// Mixes the groups, so that their weights hold at any number of bots.
std::vector<Place> placesOf(const Plan& plan);

/// Whether a group's or a measure's name can be a part of a path.
bool isPlainName(std::string_view name);

/// Throws std::invalid_argument if the plan cannot be run.
void checkPlan(const Plan& plan);

}  // namespace matchwood::load
