#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <matchwood/protocol/range_coder.hpp>
#include <random>

namespace matchwood {
namespace {

/// Makes the same choices for either coder, and gives what came of them. `bits` adds up how unlikely they
/// were.
template <class Coder>
std::vector<std::uint32_t> codeSeeded(Coder& coder, unsigned seed, double& bits) {
  static constexpr std::array<std::uint16_t, 4> starts{0, 1, 30'000, certain};
  std::mt19937 random{seed};
  std::vector<std::uint32_t> values;
  for (unsigned left = seed % 200; left > 0; --left) {
    const std::uint32_t chance = 1 + random() % (certain - 1),
                        count = 1 + (random() % 65'536 >> random() % 16);
    // Runs of the highest value make the carries.
    const std::uint32_t value = seed % 3 == 0 ? count - 1 : random() % count;
    const bool flag = random() % certain < chance;
    const unsigned symbol = random() % 3;
    values.push_back(coder.flag(Coder::writes && flag, chance));
    values.push_back(coder.oneOf(Coder::writes ? value : 0, count));
    values.push_back(coder.symbol(Coder::writes ? symbol : 0, starts.data()));
    bits += 2 * chanceBits + std::log2(count) - std::log2(flag ? chance : certain - chance) -
            std::log2(starts[symbol + 1] - starts[symbol]);
  }
  return values;
}

TEST(RangeCoder, ReadsWhatWasWrittenAndFindsItsEndWhateverFollows) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::vector<std::uint8_t> buffer(2000, seed % 2 == 0 ? 0 : 0xff);
    double bits = 0;
    RangeEncoder out{buffer};
    const std::vector<std::uint32_t> written = codeSeeded(out, seed, bits);
    const std::size_t size = out.finish().size();
    ASSERT_LE(static_cast<double>(size), 1.002 * bits / 8 + 2) << seed;

    RangeDecoder in{std::span{buffer}.first(size + seed % 5)};
    ASSERT_EQ(codeSeeded(in, seed, bits), written) << seed;
    ASSERT_EQ(in.finish().size(), seed % 5);
    ASSERT_FALSE(in.failed());
  }
}

TEST(RangeCoder, AFullBufferAndMissingBytesAreReported) {
  std::vector<std::uint8_t> buffer(2000);
  double bits = 0;
  RangeEncoder out{buffer};
  codeSeeded(out, 100, bits);
  const std::size_t size = out.finish().size();

  RangeDecoder in{std::span{buffer}.first(size - 3)};
  codeSeeded(in, 100, bits);
  (void)in.finish();
  EXPECT_TRUE(in.failed());

  RangeEncoder cramped{std::span{buffer}.first(size - 1)};
  codeSeeded(cramped, 100, bits);
  EXPECT_TRUE(cramped.finish().empty());
}

}  // namespace
}  // namespace matchwood
