#include <gtest/gtest.h>

#include <matchwood/service/logging.hpp>
#include "process/mailbox.hpp"

namespace matchwood::serving {
namespace {

constexpr std::chrono::system_clock::time_point logTime{std::chrono::milliseconds{86'400'007}};

TEST(LogLine, InJsonTheIdsBecomeFields) {
  EXPECT_EQ(
      formatLogLine(logTime, "info", "match=m1 player=2 joined as \"x\"\xff", true),
      R"({"time":"1970-01-02T00:00:00.007Z","level":"info","match":"m1","player":"2","message":"joined as \"x\")"
      "\xef\xbf\xbd\"}\n");
}

TEST(LogLine, AUsersTextCannotStartALineOrSteerATerminal) {
  EXPECT_EQ(formatLogLine(logTime, "info", "näme\nerror \x1b[2J\xc2\x9b", false),
            "1970-01-02T00:00:00.007Z info näme\\x0aerror \\x1b[2J\\x9b\n");
}

TEST(Mailbox, AFullPublicLaneRefusesAndLeavesOperatorsFirst) {
  struct Urgent {
    void operator()(Host& /*host*/, transport::Time /*now*/) const {}
  };
  Mailbox mailbox;
  const auto ordinary = [](Host&, transport::Time) {};
  for (std::size_t count = 0; count < Mailbox::capacity; ++count)
    ASSERT_TRUE(mailbox.post(Mailbox::Lane::Public, ordinary));
  EXPECT_FALSE(mailbox.post(Mailbox::Lane::Public, ordinary));
  EXPECT_TRUE(mailbox.post(Mailbox::Lane::Operator, Urgent{}));
  EXPECT_NE(mailbox.take().target<Urgent>(), nullptr);
}

}  // namespace
}  // namespace matchwood::serving
