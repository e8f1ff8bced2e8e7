#include "distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace matchwood::load {
namespace {

constexpr std::size_t bucketsPerDecade = 900;

double valueOfBucket(std::size_t index) {
  const std::size_t decade = index < 1000 ? 0 : (index - 100) / bucketsPerDecade;
  return static_cast<double>(index - decade * bucketsPerDecade) * std::pow(10.0, decade) / 1000;
}

}  // namespace

void Distribution::add(double value, std::uint64_t times) {
  double digits = value > 0 ? std::min(value, 1e12) * 1000 : 0;
  std::size_t index = 0;
  for (; digits >= 1000; index += bucketsPerDecade) digits /= 10;
  index += static_cast<std::size_t>(std::lround(digits));
  if (index >= counts_.size()) counts_.resize(index + 1);
  counts_[index] += times;
}

void Distribution::add(const Distribution& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t index = 0; index < other.counts_.size(); ++index) counts_[index] += other.counts_[index];
}

Distribution Distribution::since(const Distribution& earlier) const {
  Distribution later = *this;
  for (std::size_t index = 0; index < std::min(counts_.size(), earlier.counts_.size()); ++index)
    later.counts_[index] -= std::min(earlier.counts_[index], counts_[index]);
  return later;
}

std::optional<double> Distribution::percentile(double share) const {
  const auto total = static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
  std::uint64_t seen = 0;
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    seen += counts_[index];
    if (counts_[index] > 0 && static_cast<double>(seen) >= share * total) return valueOfBucket(index);
  }
  return std::nullopt;
}

}  // namespace matchwood::load
