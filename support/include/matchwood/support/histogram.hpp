// Counted values, for percentiles. A histogram grows with its largest value, and not with their number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace matchwood {

/// Counts values from 0 to 10^12. Each is rounded up to `Digits` significant digits, of which at most
/// `Decimals` follow the point, so a percentile is never too low.
template <int Digits, int Decimals>
class BasicHistogram {
 public:
  struct Bucket {
    double bound;  ///< The largest value that it takes.
    std::uint64_t count;
  };

  void add(double value, std::uint64_t times = 1) {
    const std::size_t index = indexOf(value);
    if (index >= counts_.size()) counts_.resize(index + 1);
    counts_[index] += times;
    count_ += times;
    sum_ += value * static_cast<double>(times);
  }

  void add(const BasicHistogram& other) {
    counts_.resize(std::max(counts_.size(), other.counts_.size()));
    for (std::size_t index = 0; index < other.counts_.size(); ++index) counts_[index] += other.counts_[index];
    count_ += other.count_;
    sum_ += other.sum_;
  }

  /// What was counted after `earlier`, an older copy of this.
  [[nodiscard]] BasicHistogram since(const BasicHistogram& earlier) const {
    BasicHistogram later = *this;
    for (std::size_t index = 0; index < std::min(counts_.size(), earlier.counts_.size()); ++index) {
      const std::uint64_t older = std::min(earlier.counts_[index], counts_[index]);
      later.counts_[index] -= older;
      later.count_ -= older;
    }
    later.sum_ -= earlier.sum_;
    return later;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Of the values as they were given.
  [[nodiscard]] double sum() const { return sum_; }

  /// Those that are not empty, in rising order.
  [[nodiscard]] std::vector<Bucket> buckets() const {
    std::vector<Bucket> filled;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      if (counts_[index] > 0) filled.push_back({boundOf(index), counts_[index]});
    }
    return filled;
  }

  /// The least bound that this share of the values do not exceed. Nothing when there are none.
  [[nodiscard]] std::optional<double> percentile(double share) const {
    std::uint64_t seen = 0;
    for (const Bucket& bucket : buckets()) {
      seen += bucket.count;
      if (static_cast<double>(seen) >= share * static_cast<double>(count_)) return bucket.bound;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t tenTo(int power) { return power == 0 ? 1 : 10 * tenTo(power - 1); }

  // A value is a whole number of steps. The first `exact` have a bucket each, and every further power of ten
  // has `perDecade` buckets.
  static constexpr auto stepsInOne = static_cast<double>(tenTo(Decimals));
  static constexpr std::size_t exact = tenTo(Digits);
  static constexpr std::size_t perDecade = exact - exact / 10;

  static std::size_t indexOf(double value) {
    constexpr double slack = 1 - 1e-12;  // as a double, 0.017 is a little more than 17,000 millionths
    auto steps =
        static_cast<std::uint64_t>(value > 0 ? std::ceil(std::min(value, 1e12) * stepsInOne * slack) : 0);
    std::size_t index = 0;
    for (; steps >= exact; index += perDecade) steps = (steps + 9) / 10;
    return index + steps;
  }

  static double boundOf(std::size_t index) {
    const std::size_t decade = index < exact ? 0 : (index - exact / 10) / perDecade;
    return static_cast<double>(index - decade * perDecade) * std::pow(10.0, decade) / stepsInOne;
  }

  std::vector<std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  double sum_ = 0;
};

/// For a server's seconds and ratios: few buckets, since they are sent to whoever asks.
using Histogram = BasicHistogram<2, 6>;
/// For the milliseconds of a load report.
using FineHistogram = BasicHistogram<3, 3>;

}  // namespace matchwood
