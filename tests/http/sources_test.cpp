#include <matchwood/http/sources.hpp>

#include <gtest/gtest.h>

namespace matchwood::serving {
namespace {

using namespace std::chrono_literals;

Address hostAt(std::string_view text) { return Address::parseHost(text).value(); }

TEST(Network, HoldsExactlyItsRange) {
  const Network v4 = Network::parse("10.16.0.0/12").value();
  EXPECT_TRUE(v4.contains(hostAt("10.31.255.255").withPort(80)));
  EXPECT_FALSE(v4.contains(hostAt("10.32.0.0")));
  EXPECT_TRUE(Network::parse("fd00::/8")->contains(hostAt("fd12::1")));
  EXPECT_FALSE(Network::parse("0.0.0.0/0")->contains(hostAt("fd12::1")));
  EXPECT_FALSE(Network::parse("192.0.2.1")->contains(hostAt("192.0.2.2")));
  for (const char* bad : {"", "proxy", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/8x", "::/129"}) {
    EXPECT_FALSE(Network::parse(bad)) << bad;
  }
}

TEST(Source, IsAnIPv4HostOrAnIPv6Prefix) {
  EXPECT_EQ(sourceOf(hostAt("2001:db8:0:1::5")), sourceOf(hostAt("2001:db8:0:1:ffff::9")));
  EXPECT_NE(sourceOf(hostAt("2001:db8:0:1::5")), sourceOf(hostAt("2001:db8:0:2::5")));
  EXPECT_EQ(sourceOf(hostAt("192.0.2.1").withPort(4)), hostAt("192.0.2.1"));
}

TEST(Source, OnlyDirectLoopbackIsExempt) {
  const Network local[] = {Network::parse("127.0.0.1").value()};
  EXPECT_FALSE(limitedSource(hostAt("127.0.0.1"), {}, {}));
  EXPECT_FALSE(limitedSource(hostAt("::1"), {}, {}));
  EXPECT_EQ(limitedSource(hostAt("127.0.0.1"), "192.0.2.7", {}), hostAt("127.0.0.1"));
  EXPECT_EQ(limitedSource(hostAt("127.0.0.1"), {}, local), hostAt("127.0.0.1"));
  EXPECT_EQ(limitedSource(hostAt("127.0.0.1"), "127.0.0.1", local), hostAt("127.0.0.1"));
}

TEST(Source, ForwardedAddressesCountOnlyFromDeclaredProxies) {
  const Network proxies[] = {Network::parse("10.0.0.0/8").value()};
  EXPECT_EQ(limitedSource(hostAt("192.0.2.1"), "198.51.100.1", proxies), hostAt("192.0.2.1"));
  EXPECT_EQ(limitedSource(hostAt("10.0.0.1"), "198.51.100.1, 192.0.2.7:443, 10.0.0.2", proxies),
            hostAt("192.0.2.7"));
  EXPECT_EQ(limitedSource(hostAt("10.0.0.1"), "198.51.100.1, junk", proxies), hostAt("10.0.0.1"));
}

TEST(SourceLimit, AllowsAMinutesWorthAtOnceAndThenItsRate) {
  SourceLimit limit{30};
  const Time start = Time{} + 1h;
  for (int use = 0; use < 30; ++use) ASSERT_EQ(limit.take(hostAt("192.0.2.1"), start), 0s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.1"), start), 2s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.2"), start), 0s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.1"), start + 2s), 0s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.1"), start + 3s), 1s);
  limit.giveBack(hostAt("192.0.2.1"));
  EXPECT_EQ(limit.take(hostAt("192.0.2.1"), start + 3s), 0s);
}

TEST(SourceLimit, AFullTableMakesNewSourcesShareUntilItEmpties) {
  SourceLimit limit{1, 1};
  const Time start = Time{} + 1h;
  EXPECT_EQ(limit.take(hostAt("192.0.2.1"), start), 0s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.2"), start + 30s), 0s);
  EXPECT_GT(limit.take(hostAt("192.0.2.3"), start + 30s), 0s);
  EXPECT_EQ(limit.take(hostAt("192.0.2.3"), start + 61s), 0s);
}

}  // namespace
}  // namespace matchwood::serving
