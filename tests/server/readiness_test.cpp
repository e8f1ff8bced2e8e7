#include <gtest/gtest.h>
#include <sys/socket.h>

#include <matchwood/http/readiness.hpp>

namespace matchwood::serving {
namespace {

TEST(Readiness, FlagsEachSocketThatWasWrittenToAndKeepsTheFlagOfOneThatEnded) {
  Readiness readiness{3};
  const auto update = [&] {
    for (std::size_t part = 0; part < readiness.partCount(); ++part) readiness.update(part);
  };
  std::vector<std::array<int, 2>> pairs(300);
  std::vector<Readiness::Flag*> flags;
  for (std::array<int, 2>& ends : pairs) {
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    flags.push_back(&readiness.watch(ends[0]));
    EXPECT_TRUE(flags.back()->isSet());
    flags.back()->clear();
  }
  for (std::size_t index = 0; index < pairs.size(); index += 2) ASSERT_EQ(write(pairs[index][1], "x", 1), 1);
  shutdown(pairs[0][1], SHUT_WR);
  update();
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    EXPECT_EQ(flags[index]->isSet(), index % 2 == 0) << index;
    flags[index]->clear();
  }
  update();
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    EXPECT_EQ(flags[index]->isSet(), index == 0) << index;
    readiness.forget(pairs[index][0], *flags[index]);
    for (const int end : pairs[index]) close(end);
  }

  Readiness::Flag& refused = readiness.watch(pairs[0][0]);
  refused.clear();
  EXPECT_TRUE(refused.isSet()) << "one that cannot be watched is always read";
}

}  // namespace
}  // namespace matchwood::serving
