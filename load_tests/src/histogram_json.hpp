// A histogram in JSON: a list of pairs, each a bucket's bound and its count.
#pragma once

#include <matchwood/support/histogram.hpp>
#include <nlohmann/json.hpp>

namespace matchwood::load {

inline FineHistogram histogramOf(const nlohmann::json& buckets) {
  FineHistogram values;
  for (const auto& bucket : buckets)
    values.add(bucket.at(0).get<double>(), bucket.at(1).get<std::uint64_t>());
  return values;
}

inline nlohmann::json bucketsOf(const FineHistogram& values) {
  nlohmann::json buckets = nlohmann::json::array();
  for (const auto& [bound, count] : values.buckets()) buckets.push_back({bound, count});
  return buckets;
}

}  // namespace matchwood::load
