#include "slices.hpp"

namespace matchwood::load {

/// A sample is taken just after each whole second.
std::size_t Slices::indexOf(const Slice& slice) const {
  return static_cast<std::size_t>(std::max(0.0, slice.end - 1) / stride_);
}

void Slices::add(Slice slice) {
  for (const Timing unsampled : {Timing::Resume, Timing::RoundTrip, Timing::Request})
    slice.recent.forget(unsampled);
  while (indexOf(slice) >= capacity) coarsen();
  Slice& into = slices_[indexOf(slice)];
  into.end = slice.end;
  into.length += slice.length;
  into.recent.add(slice.recent);
  for (const auto& [path, value] : slice.server) into.server[path] = std::max(into.server[path], value);
}

void Slices::coarsen() {
  stride_ *= 2;
  for (auto& [index, slice] : std::exchange(slices_, {})) add(std::move(slice));
}

void Slices::addBeside(Slices other) {
  while (stride_ < other.stride_) coarsen();
  while (other.stride_ < stride_) other.coarsen();
  std::int64_t playing = 0;
  for (auto& [index, slice] : other.slices_) {
    Slice& into = slices_[index];
    into.end = std::max(into.end, slice.end);
    into.length = std::max(into.length, slice.length);
    into.recent.add(slice.recent);
    into.server.merge(slice.server);
    playing += slice.recent[Count::Playing];
  }
  if (!other.slices_.empty()) departures_.emplace(other.slices_.rbegin()->second.end, playing);
}

std::vector<Sample> Slices::samples() const {
  std::vector<Sample> samples;
  Totals whole;
  auto departure = departures_.begin();
  for (const auto& [index, slice] : slices_) {
    for (; departure != departures_.end() && indexOf({.end = departure->first}) < index; ++departure)
      whole[Count::Playing] -= departure->second;
    whole.add(slice.recent);
    Sample& sample = samples.emplace_back(Sample{slice.end, sampleOf(whole, slice.recent, slice.length)});
    sample.measures.insert(slice.server.begin(), slice.server.end());
  }
  return samples;
}

}  // namespace matchwood::load
