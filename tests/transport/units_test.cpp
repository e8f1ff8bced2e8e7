#include <gtest/gtest.h>

#include <locale>
#include <matchwood/transport/units.hpp>

namespace matchwood::transport {
namespace {

using namespace std::chrono_literals;

TEST(Units, DurationsNeedAUnitAndComeBackAsWritten) {
  EXPECT_EQ(parseDuration("1.5s"), 1500ms);
  EXPECT_EQ(parseDuration("2 h"), 120min);
  EXPECT_EQ(parseDuration("25e-2s"), 250ms);
  EXPECT_EQ(parseDuration("0"), 0s);
  for (const char* text : {"100ms", "0.25ms", "90s", "5m", "0s"})
    EXPECT_EQ(formatDuration(parseDuration(text).value()), text);
  for (const char* text :
       {"", "10", "-1s", "1,5s", "s", "nans", "1e30h", "1s2", "+1s", "1e999s", "1es", "1.2.3s", ".s", " 1s"})
    EXPECT_FALSE(parseDuration(text)) << text;
}

TEST(Units, AGamesOwnLocaleChangesNothing) {
  struct DecimalComma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new DecimalComma});
  EXPECT_EQ(parseDuration("1.5s"), 1500ms);
  EXPECT_EQ(formatDuration(250us), "0.25ms");
  std::locale::global(before);
}

TEST(Units, SharesNeedAPercentSign) {
  EXPECT_EQ(parseShare("5%"), 0.05);
  EXPECT_EQ(parseShare("100%"), 1.0);
  EXPECT_EQ(parseShare("0"), 0.0);
  for (const char* text : {"", "1", "0.05", "101%", "-1%", "%"}) EXPECT_FALSE(parseShare(text)) << text;
}

}  // namespace
}  // namespace matchwood::transport
