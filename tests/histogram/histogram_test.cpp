#include <gmock/gmock.h>

#include <matchwood/support/histogram.hpp>

namespace matchwood {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

template <class Counts>
double rounded(double value) {
  Counts counts;
  counts.add(value);
  return counts.percentile(1).value();
}

TEST(Histogram, RoundsUpToTwoDigits) {
  const std::pair<double, double> cases[] = {{1e-9, 1e-6},  {99.5e-6, 1e-4}, {0.0161, 0.017}, {0.017, 0.017},
                                             {0.0991, 0.1}, {2.5, 2.5},      {3.001, 3.1},    {1e9, 1e9}};
  for (const auto& [value, bound] : cases) EXPECT_EQ(rounded<Histogram>(value), bound) << value;
}

TEST(Histogram, AFineOneKeepsThreeDigitsAtEverySize) {
  for (const double value : {0.013, 0.999, 1.0, 9.9, 16.7, 999.0, 1000.0, 123000.0}) {
    EXPECT_EQ(rounded<FineHistogram>(value), value);
    EXPECT_EQ(rounded<FineHistogram>(value * 0.9999), value);
    EXPECT_GT(rounded<FineHistogram>(value * 1.0001), value);
  }
}

TEST(Histogram, AValueOutOfRangeCountsAsTheNearestEnd) {
  for (const double value : {0.0, -1.0, std::nan("")}) EXPECT_EQ(rounded<Histogram>(value), 0);
  for (const double value : {1e12, 1e30, HUGE_VAL}) EXPECT_EQ(rounded<Histogram>(value), 1e12);
}

TEST(Histogram, GivesPercentilesOfWhatCameSinceAnEarlierCopy) {
  FineHistogram values;
  EXPECT_FALSE(values.percentile(0.5));
  values.add(9999);
  const FineHistogram earlier = values;
  for (int value = 1; value <= 200; ++value) values.add(value);
  const FineHistogram later = values.since(earlier);
  EXPECT_EQ(later.percentile(0.5), 100);
  EXPECT_EQ(later.percentile(0.99), 198);
  EXPECT_EQ(later.percentile(1), 200);
  EXPECT_EQ(later.count(), 200);
  EXPECT_EQ(later.sum(), 20'100);
  EXPECT_FALSE(values.since(values).percentile(1));
}

TEST(Histogram, TwoAddUp) {
  Histogram first, second;
  first.add(0.5, 2);
  second.add(0.5);
  second.add(3);
  first.add(second);
  EXPECT_THAT(first.buckets(), ElementsAre(FieldsAre(0.5, 3), FieldsAre(3, 1)));
  EXPECT_EQ(first.count(), 4);
  EXPECT_EQ(first.sum(), 4.5);
}

}  // namespace
}  // namespace matchwood
