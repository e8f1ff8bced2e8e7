// A run's samples, in bounded room: when it is full, neighbours merge and keep their higher values.
#pragma once

#include <algorithm>
#include <matchwood/load/report.hpp>

namespace matchwood::load {

class Timeline {
 public:
  static constexpr std::size_t capacity = 600;

  void add(Sample sample) {
    if (added_++ % stride_ != 0) return merge(samples_.back(), sample);
    addApart(std::move(sample));
  }
  /// For the last, which shows how the run ended.
  void addApart(Sample sample) {
    if (samples_.size() == capacity) halve();
    samples_.push_back(std::move(sample));
  }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  static void merge(Sample& into, const Sample& later) {
    into.seconds = later.seconds;
    for (const auto& [path, value] : later.measures)
      into.measures[path] = std::max(into.measures[path], value);
  }

  void halve() {
    for (std::size_t index = 0; index < capacity / 2; ++index) {
      merge(samples_[2 * index], samples_[2 * index + 1]);
      std::swap(samples_[index], samples_[2 * index]);
    }
    samples_.resize(capacity / 2);
    stride_ *= 2;
  }

  std::vector<Sample> samples_;
  std::size_t added_ = 0, stride_ = 1;
};

}  // namespace matchwood::load
