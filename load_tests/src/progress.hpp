// Tells on standard error how a run is going: in place on a terminal, and as plain lines anywhere else.
#pragma once

#include <matchwood/load/report.hpp>

namespace matchwood::load {

class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay() { clear(); }
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  /// `length` is about how many seconds the run takes.
  void show(const Sample& sample, double length);
  /// Prints a line that stays.
  void say(const std::string& line);

 private:
  void clear();

  bool live_;
  bool drawn_ = false;
};

}  // namespace matchwood::load
