// The default bot's input: each number takes a random step of up to 1/64 of its range, and the rest stays.
#pragma once

#include <matchwood/protocol/record.hpp>
#include <matchwood/support/prefetch.hpp>
#include <random>

namespace matchwood::load {

/// Sets a number to a point of its range, from 0 to 1. One that has no range runs from -1 to 1.
void setAlongRange(FieldRef field, double share);

class InputWalk {
 public:
  explicit InputWalk(std::uint64_t seed);

  /// Numbers start anywhere in their range, and booleans are false.
  void step(Record& input);
  void listMemory(MemoryList& out) const { out.addLists(shares_); }

 private:
  void stepField(FieldRef field, std::size_t& numbers);
  double uniform(double low, double high) { return std::uniform_real_distribution{low, high}(random_); }

  std::minstd_rand random_;
  std::vector<double>
      shares_;  // How far along its range each number is. Quantized, small steps would be lost.
};

}  // namespace matchwood::load
