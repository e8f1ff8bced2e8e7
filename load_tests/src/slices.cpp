#include "slices.hpp"

namespace matchwood::load {

namespace {

void addBots(Slice& into, const Slice& other) {
  into.recent.add(other.recent);
  into.groups.resize(std::max(into.groups.size(), other.groups.size()));
  for (std::size_t index = 0; index < other.groups.size(); ++index)
    into.groups[index].add(other.groups[index]);
}

}  // namespace

void Slice::extend(const Slice& later) {
  end = later.end;
  length += later.length;
  addBots(*this, later);
  for (const auto& [path, value] : later.server) server[path] = std::max(server[path], value);
}

Sampler::Sampler(const Plan& plan)
    : paths_{"down_bytes_per_client_second", "up_bytes_per_client_second", "loss_percent.down",
             "loss_percent.up"},
      groups_(plan.groups.size()) {
  for (const Count count :
       {Count::Failed, Count::Dropped, Count::Lost, Count::Stalls, Count::MessagesFailed, Count::Desyncs})
    paths_.emplace_back(nameOf(count));
  for (std::size_t timing = 0; timing < whole_.timings.size(); ++timing) {
    for (const char* percentile : {".p50", ".p99"})
      paths_.push_back(nameOf(static_cast<Timing>(timing)) + std::string{percentile});
  }
  for (const Threshold& threshold : thresholdsOf(plan)) paths_.push_back(threshold.path());
  for (const Group& group : plan.groups) groupNames_.push_back(group.name);
}

Sample Sampler::next(const Slice& slice) {
  whole_.add(slice.recent);
  Measures all = momentOf(whole_, slice.recent);
  for (std::size_t index = 0; index < std::min(slice.groups.size(), groups_.size()); ++index) {
    groups_[index].add(slice.groups[index]);
    for (const auto& [path, value] : momentOf(groups_[index], slice.groups[index]))
      all["groups." + groupNames_[index] + "." + path] = value;
  }
  Sample sample{slice.end, slice.server};
  for (const std::string& path : paths_) sample.measures.insert(all.extract(path));
  sample.measures["clients.playing"] = static_cast<double>(whole_[Count::Playing]);
  sample.measures["snapshots_per_second"] =
      static_cast<double>(slice.recent[Count::Snapshots]) / slice.length;
  return sample;
}

/// A sample is taken just after each whole second.
std::size_t Slices::indexOf(const Slice& slice) const {
  return static_cast<std::size_t>(std::max(0.0, slice.end - 1) / stride_);
}

void Slices::add(const Slice& slice) {
  while (indexOf(slice) >= capacity) coarsen();
  slices_[indexOf(slice)].extend(slice);
}

void Slices::coarsen() {
  stride_ *= 2;
  for (const auto& [index, slice] : std::exchange(slices_, {})) add(slice);
}

void Slices::addBeside(Slices other) {
  while (stride_ < other.stride_) coarsen();
  while (other.stride_ < stride_) other.coarsen();
  std::int64_t playing = 0;
  for (auto& [index, slice] : other.slices_) {
    Slice& into = slices_[index];
    into.end = std::max(into.end, slice.end);
    into.length = std::max(into.length, slice.length);
    addBots(into, slice);
    into.server.merge(slice.server);
    playing += slice.recent[Count::Playing];
  }
  if (!other.slices_.empty()) departures_.emplace(other.slices_.rbegin()->second.end, playing);
}

std::vector<Sample> Slices::samples(const Plan& plan) const {
  std::vector<Sample> samples;
  Sampler sampler{plan};
  auto departure = departures_.begin();
  for (const auto& [index, slice] : slices_) {
    for (; departure != departures_.end() && indexOf({.end = departure->first}) < index; ++departure)
      sampler.depart(departure->second);
    samples.push_back(sampler.next(slice));
  }
  return samples;
}

}  // namespace matchwood::load
