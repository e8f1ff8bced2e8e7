// A part's timeline as raw counts, so that the parts' percentiles of each second can be merged. It takes
// bounded room: when it is full, neighbours merge.
#pragma once

#include "totals.hpp"

namespace matchwood::load {

struct Slice {
  double end = 0;     ///< In seconds from the start.
  double length = 0;  ///< The same.
  Totals recent;      ///< What the bots added in that time.
  Measures server;
  std::vector<Totals> groups;  ///< The same as `recent` for each group, if there are several.

  /// Takes in the slice that follows it.
  void extend(const Slice& later);
};

/// Makes the samples of slices that come in order. Each has the usual measures, and those with a threshold.
class Sampler {
 public:
  explicit Sampler(const Plan& plan);

  Sample next(const Slice& slice);
  /// For bots that left without a slice saying so.
  void depart(std::int64_t bots) { whole_[Count::Playing] -= bots; }

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> groupNames_;
  Totals whole_;
  std::vector<Totals> groups_;
};

class Slices {
 public:
  static constexpr std::size_t capacity = 300;

  /// After those before it.
  void add(const Slice& slice);
  /// Adds another part's bots. The server's measures come from whichever has them first.
  void addBeside(Slices other);
  [[nodiscard]] const std::map<std::size_t, Slice>& byIndex() const { return slices_; }
  [[nodiscard]] std::vector<Sample> samples(const Plan& plan) const;

 private:
  [[nodiscard]] std::size_t indexOf(const Slice& slice) const;
  void coarsen();

  std::map<std::size_t, Slice> slices_;
  double stride_ = 1;  // seconds
  /// The bots that a part still had in its last slice, by that slice's end.
  std::multimap<double, std::int64_t> departures_;
};

}  // namespace matchwood::load
