#include <cmath>

#include "transport/fixtures.hpp"

namespace matchwood::transport::test {
namespace {

struct Arrival {
  int sentAt;  // In milliseconds, as is the delay.
  double delay;
  bool operator==(const Arrival&) const = default;
};

/// Sends a datagram each millisecond for five seconds, and gives all that arrive.
std::vector<Arrival> arrivalsOver(LinkSimulator link) {
  for (int i = 0; i < 5000; ++i) link.at(Time{1ms * i}).send({{}, Address{}.withPort(i), {}});
  std::vector<Arrival> arrivals;
  while (const auto due = link.nextDue()) {
    const int sentAt = link.receive(*due).value().to.port();
    arrivals.push_back(
        {sentAt, std::chrono::duration<double, std::milli>{*due - Time{1ms * sentAt}}.count()});
  }
  return arrivals;
}

}  // namespace

TEST(LinkSimulator, HoldsADatagramForItsDelayAndKeepsTheOrder) {
  LinkSimulator link{{.delay = 50ms}};
  for (int i = 0; i < 20; ++i) link.at(Time{1s}).send({clientAddress(0), serverAddress, pattern(30, i)});
  EXPECT_FALSE(link.receive(Time{1049ms}));
  Capture capture;
  link.forward(Time{1050ms}, capture);
  ASSERT_EQ(capture.sent.size(), 20U);
  for (int i = 0; i < 20; ++i) EXPECT_EQ(capture.sent[i], pattern(30, i));
  EXPECT_EQ(capture.lastTo, serverAddress);
}

TEST(LinkSimulator, ASeedDecidesEverything) {
  const LinkConditions bad{.delay = 20ms, .jitter = 10ms, .loss = 0.1, .duplication = 0.1, .reordering = 0.1};
  EXPECT_TRUE(arrivalsOver(LinkSimulator{bad, 4}) == arrivalsOver(LinkSimulator{bad, 4}));
  EXPECT_FALSE(arrivalsOver(LinkSimulator{bad, 4}) == arrivalsOver(LinkSimulator{bad, 5}));
}

TEST(LinkSimulator, SharesAreAsStated) {
  EXPECT_NEAR(arrivalsOver(LinkSimulator{{.loss = 0.2}}).size(), 4000, 100);
  EXPECT_NEAR(arrivalsOver(LinkSimulator{{.duplication = 0.2}}).size(), 6000, 100);
  const auto reordered = arrivalsOver(LinkSimulator{{.reordering = 0.2}});
  EXPECT_NEAR(std::ranges::count(reordered, 0.0, &Arrival::delay), 4000, 100);
  EXPECT_FALSE(std::ranges::is_sorted(reordered, {}, &Arrival::sentAt));
}

TEST(LinkSimulator, JitterSpreadsTheDelayBothWays) {
  const auto [least, most] =
      std::ranges::minmax(arrivalsOver(LinkSimulator{{.delay = 50ms, .jitter = 20ms}}), {}, &Arrival::delay);
  EXPECT_NEAR(least.delay, 30.1, 0.1);
  EXPECT_NEAR(most.delay, 69.9, 0.1);
}

TEST(LinkSimulator, ABlackoutLosesExactlyItsSpan) {
  LinkSimulator link;
  link.blackout(Time{1s}, Time{3s});
  const auto arrivals = arrivalsOver(link);
  ASSERT_EQ(arrivals.size(), 3000U);
  EXPECT_EQ(arrivals[1000].sentAt, 3000);
}

TEST(LinkSimulator, IsBoundedAndRefusesImpossibleConditions) {
  EXPECT_EQ(arrivalsOver(LinkSimulator{{.maxInFlight = 10}}).size(), 10U);
  EXPECT_THROW(LinkSimulator({.loss = 5}), std::invalid_argument);
  EXPECT_THROW(LinkSimulator({.loss = std::nan("")}), std::invalid_argument);
  EXPECT_THROW(LinkSimulator({.delay = -1ms}), std::invalid_argument);
}

}  // namespace matchwood::transport::test
